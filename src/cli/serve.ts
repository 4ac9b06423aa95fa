import { once } from "node:events";
import { startedByARun } from "../context/caller.ts";
import { messageOf, UserError } from "../errors.ts";
import { type AddressFlags, addressFrom } from "../serve/address.ts";
import { startServer } from "../serve/server.ts";
import { type AgentFlags, Launcher } from "../serve/tasks/launcher.ts";
import { ownerToken } from "../serve/token.ts";
import { Store } from "../store/store.ts";
import { printable } from "../text/printable.ts";
import { interruptible } from "./interrupt.ts";

interface ServeFlags extends AddressFlags, AgentFlags {
  repo?: string[];
  newToken?: boolean;
  json?: boolean;
}

export async function serveCommand({
  repo = [],
  agent,
  agentCmd,
  newToken = false,
  ...options
}: ServeFlags): Promise<number> {
  const address = addressFrom(options);
  const supplied = process.env.PROCTOR_SERVE_TOKEN;
  delete process.env.PROCTOR_SERVE_TOKEN; // Runs, and so their agents, inherit the rest.

  const store = new Store(process.env);
  try {
    if (startedByARun(store.home))
      throw new UserError(
        "Only a person can start the server, and this command was started by one of proctor's agents or checks.",
      );
    const launcher = await Launcher.open(store, repo, { agent, agentCmd });
    return await interruptible(async (signal) => {
      const interrupted = once(signal, "abort");
      const server = await startServer({
        store,
        address,
        launcher,
        token: () => ownerToken(store.home, supplied, newToken),
        onFault: (error) => console.error(printable(messageOf(error))),
      });
      const { url, token } = server;
      console.log(
        options.json ? JSON.stringify({ url, token }) : printable(welcome(url, token, launcher)),
      );
      await interrupted;
      await server.close();
      return 130;
    });
  } finally {
    store.close();
  }
}

function welcome(url: string, token: string, { projects }: Launcher): string {
  const plans =
    projects.length === 0
      ? "No plans are taken; list a repository with --repo."
      : `Plans may run in ${projects.map(({ name }) => name).join(", ")}. Whoever has the token can run code as you.`;
  return `Open the dashboard: ${url}/#token=${token}\nOver A2A: ${url}/a2a, with that token\n\n${plans}\nCtrl-C stops the server, and leaves runs going.`;
}
