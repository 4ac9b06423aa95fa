// Connects to the forge that a repository's remote is on.
import * as z from "zod";
import type { Settings } from "../config/settings.ts";
import type { Repository } from "../git/repository.ts";
import { which } from "../process/which.ts";
import { oneLine } from "../text/clip.ts";
import { Secrets } from "../text/secrets.ts";
import { httpUrl } from "../text/url.ts";
import { parseRemote } from "./address.ts";
import { Api, type ApiOptions, jsonOf } from "./api.ts";
import { ForgeError } from "./errors.ts";
import { type Forge, sameName } from "./forge.ts";
import { Gitea } from "./gitea/gitea.ts";
import { giteaTransport } from "./gitea/transport.ts";
import { GitHub } from "./github/github.ts";
import { GH_NO_LOGIN, githubTransport, LOGIN_ADVICE } from "./github/transport.ts";
import { Remote } from "./remote.ts";
import { type CommandPlace, runCommand } from "./run-command.ts";

export interface ForgeRequest {
  repository: Repository;
  settings: Pick<Settings, "forge">;
  /** Proctor's own environment, with the forge's token in it. */
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  onWait?: ApiOptions["onWait"];
}

/** Resolves to the forge, and to the git remote that branches are pushed to. */
export async function openForge(request: ForgeRequest): Promise<{ forge: Forge; remote: Remote }> {
  const { repository, settings, env, signal, onWait } = request;
  const place = { cwd: repository.root, env, signal };
  const remote = await Remote.of(repository, place);
  const open = settings.forge === "gitea" ? openGitea : openGitHub;
  return {
    remote,
    forge: await open(remote, place, { secrets: new Secrets(env), signal, onWait }),
  };
}

async function openGitea(remote: Remote, { env, signal }: CommandPlace, options: ApiOptions) {
  const address = remote.address();
  if (!address)
    throw new ForgeError("refused", `The URL of ${remote.name} names no repository on a server.`);
  const token = env.GITEA_TOKEN?.trim();
  if (!token || !/^[!-~]+$/.test(token))
    throw new ForgeError(
      "unauthorized",
      "GITEA_TOKEN holds no token; make one in Gitea, under Settings, Applications.",
    );
  const server = (address.isSsh && configuredServer(env)) || address.server;
  // As with gh, a remote named `upstream` is the repository that this one was forked from.
  const upstream = remote.address("upstream");
  const hostname = (url: string) => new URL(url).hostname;
  const isHere =
    upstream && [server, address.server].map(hostname).includes(hostname(upstream.server));
  const api = new Api(giteaTransport(server, token, signal), options);
  return Gitea.open(api, (isHere ? upstream : address).repository, address.repository);
}

/** This comes from the environment, like the token, so that no repository can redirect the token. */
function configuredServer({ GITEA_URL }: NodeJS.ProcessEnv): string | null {
  if (!GITEA_URL?.trim()) return null;
  const url = httpUrl(GITEA_URL.trim());
  if (url) return url.origin + url.pathname.replace(/\/+$/, "");
  throw new ForgeError("refused", "GITEA_URL must be an address such as https://example.com/git.");
}

async function openGitHub(remote: Remote, place: CommandPlace, options: ApiOptions) {
  if (!which("gh", place.env))
    throw new ForgeError(
      "refused",
      'Proctor reaches GitHub through gh, which is not on PATH; install it from https://cli.github.com. For Gitea or Forgejo, set forge = "gitea" in proctor.toml.',
    );
  const apiAt = (server: string) => new Api(githubTransport(new URL(server).host, place), options);
  const address = remote.address();
  const target = await chosenRepository(place).catch(async (error) => {
    // That command gives only words for a failure. A request to the same host shows what kind of
    // failure it is, and waits out a rate limit. Another host might not be GitHub at all.
    const host = address && new URL(address.server).host;
    if (!address || !sameName(host, place.env.GH_HOST || "github.com")) throw error;
    const body = { query: "query { viewer { login } }" };
    await apiAt(address.server).send({ method: "POST", path: "graphql", body, isWrite: false });
    return chosenRepository(place);
  });
  return GitHub.open(apiAt(target.server), target.repository, (address ?? target).repository);
}

/** The repository that gh would use here. It knows about ssh aliases and `gh repo set-default`. */
async function chosenRepository(place: CommandPlace) {
  const args = ["repo", "view", "--json", "url"];
  const { output, exitCode, failure } = await runCommand(place, "gh", args);
  if (exitCode === GH_NO_LOGIN)
    throw new ForgeError("unauthorized", `gh is not logged in. ${LOGIN_ADVICE}`);
  if (failure !== null)
    throw new ForgeError(
      "refused",
      `gh repo view failed: ${failure}\nCheck \`gh auth status\`. For Gitea or Forgejo, set forge = "gitea" in proctor.toml.`,
    );
  const url = z.object({ url: z.string() }).safeParse(jsonOf(output)).data?.url;
  const address = parseRemote(url ?? "");
  if (address) return address;
  throw new ForgeError("unreadable", `gh repo view named no repository: ${oneLine(output)}`);
}
