import os from "node:os";
import { type Flags, loadSettings } from "../config/settings.ts";
import { messageOf, UserError } from "../errors.ts";
import { ANY_AGENT } from "../fleet/agent.ts";
import { attemptQueue, MAX_NAME, verifierQueue } from "../fleet/format.ts";
import { addressOf } from "../fleet/remote.ts";
import { loadTemporal, serverAt, withoutTemporalSettings } from "../fleet/temporal.ts";
import { Git } from "../git/git.ts";
import { gitVersion } from "../git/repository.ts";
import { Home } from "../store/home.ts";
import { count } from "../text/clip.ts";
import { printable } from "../text/printable.ts";
import { CloneCache } from "../worker/clone-cache.ts";
import { perform } from "../worker/jobs.ts";
import { RunAgents } from "../workspace/run-agents.ts";
import { workingMechanism } from "../worktree/sandbox/mechanism.ts";
import { interruptible } from "./interrupt.ts";

export async function workerCommand({ verifier, name, ...flags }: Flags): Promise<number> {
  const { temporal: address, ...settings } = loadSettings(process.cwd(), flags);
  if (!address)
    throw new UserError("Give --temporal HOST:PORT, the address of the Temporal server.");
  if (verifier && (flags.agent || flags.agentCmd))
    throw new UserError(
      "A verifier's word is trusted, so it runs no agent; start a separate worker for that.",
    );
  const machine = String(name ?? os.hostname()).trim();
  if (!machine || machine.length > MAX_NAME)
    throw new UserError(`--name must have 1 to ${MAX_NAME} characters.`);
  const env = withoutTemporalSettings(process.env);
  if (settings.sandbox) workingMechanism(env); // Or it would take every job, only to give it back.
  const runAgents = verifier
    ? null
    : new RunAgents({ ...settings, fallback: [], reviewer: undefined }, env);
  const agent = runAgents?.named(runAgents.main) ?? null;
  const agents = settings.agentCmd || !agent ? [ANY_AGENT] : [ANY_AGENT, agent.name];
  const queues = agent
    ? agents.map((one) => attemptQueue(settings.taskQueue, one))
    : [verifierQueue(settings.taskQueue)];
  const [temporal] = await Promise.all([loadTemporal(), gitVersion(env)]);

  const say = (text: string) => console.log(printable(text));
  const remote =
    settings.gitRemote &&
    (await addressOf(new Git(process.cwd(), env), process.cwd(), settings.gitRemote));
  const cloneCache = new CloneCache(new Home(env), settings, env, say);
  const identity = `${process.pid}@${machine}`;
  const post = { machine, identity, agent, remote, cloneCache, say };
  const server = serverAt(
    address,
    process.env,
    say,
    verifier ? settings.verifierNamespace : undefined,
  );
  await cloneCache.open();
  await interruptible((signal) =>
    temporal
      .serve(server, {
        queues: [...new Set(queues)],
        slots: settings.jobs,
        identity,
        signal,
        onReady: () =>
          say(
            `Taking ${count(settings.jobs, agent ? "attempt" : "check")} at a time from ${queues.join(" and ")}.`,
          ),
        perform: (task) =>
          perform(post, task).catch((error) => {
            say(`A job is given up. ${messageOf(error)}`);
            throw error;
          }),
      })
      .catch((error) => {
        throw new UserError(`Temporal at ${address} cannot be used: ${messageOf(error)}`, {
          cause: error,
        });
      }),
  ).finally(() => cloneCache.close());
  return 130;
}
