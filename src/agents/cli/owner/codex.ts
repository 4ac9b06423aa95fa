// Carries the owner's trust in a checkout over to Codex, and opens the network unless they chose.
import { existsSync } from "node:fs";
import path from "node:path";
import * as z from "zod";
import { homeOf, realPaths } from "../../../worktree/sandbox/paths.ts";
import { maybe, text } from "../fields.ts";
import { flagValue, type OwnedJob, type OwnerSetup, readSettings } from "./setup.ts";

const SYSTEM_CONFIG = "/etc/codex/config.toml";

const HookState = z.object({ trusted_hash: maybe(z.string()), enabled: maybe(z.boolean()) });
const Config = z.object({
  projects: z.record(z.string(), z.object({ trust_level: text })).catch({}),
  default_permissions: maybe(z.string()),
  sandbox_workspace_write: maybe(z.object({ network_access: maybe(z.boolean()) })),
  hooks: maybe(z.object({ state: z.record(z.string(), HookState) })),
});
type Config = z.infer<typeof Config>;

export function codexSetup(job: OwnedJob, userArgs: string[]): OwnerSetup {
  const { root } = job.checkout;
  const home = job.env.CODEX_HOME || path.join(homeOf(job.env), ".codex");
  const profile = flagValue(userArgs, "--profile", "-p");
  // A file that cannot be read may be the one that closes the network.
  const read = (file: string) =>
    readSettings(job, file, Config, { sandbox_workspace_write: { network_access: false } });
  // Later layers override earlier ones.
  const layers = [
    SYSTEM_CONFIG,
    ...(userArgs.includes("--ignore-user-config") ? [] : [path.join(home, "config.toml")]),
    ...(profile ? [path.join(home, `${profile}.config.toml`)] : []),
  ].map(read);
  const project = read(path.join(root, ".codex/config.toml"));
  const [cwd = job.cwd] = realPaths([job.cwd]);

  const trust = trustIn(job.checkout, layers);
  const overrides = trust ? [`projects=${inlineTable({ [cwd]: { trust_level: trust } })}`] : [];
  if (trust === "trusted") {
    overrides.push(...hookTrust(root, cwd, layers));
    layers.push(project);
  } else if (!trust && existsSync(path.join(root, ".codex")))
    job.emit({
      type: "warning",
      text: `Codex ignores the settings and rules in .codex/, since you have not trusted ${root}. To trust it, start \`codex\` there once.`,
    });

  // Without the network, Codex's sandbox also refuses loopback and PROCTOR_SOCKET. A project may
  // close the network even if it is not trusted.
  const network = (layer: Config) => layer.sandbox_workspace_write?.network_access;
  const isOpen = network(project) !== false && (layers.map(network).findLast(isSet) ?? true);
  overrides.push(`sandbox_workspace_write.network_access=${isOpen}`);

  // `--sandbox` would replace a permission profile that the owner wrote, and its deny rules with it.
  const permissions = layers.map((layer) => layer.default_permissions).findLast(isSet);
  const hasOwnProfile = permissions !== undefined && !permissions.startsWith(":");
  return {
    args: overrides.flatMap((override) => ["--config", override]),
    ...(hasOwnProfile && { permissions: ["--config", "approval_policy=never"] }),
  };
}

/** Codex goes by the checkout or its repository's main checkout, and never by a folder above. */
function trustIn({ root, main }: OwnedJob["checkout"], layers: Config[]): string | undefined {
  const entries = layers.flatMap(({ projects }) => Object.entries(projects));
  const levelOf = (checkout: string) =>
    entries.findLast(([folder]) => realPaths([folder])[0] === checkout)?.[1].trust_level;
  return levelOf(root) || levelOf(main);
}

/**
 * Codex records trust in a hook under the path of its file, with a hash of the hook. So a hook that
 * differs in the worktree stays untrusted.
 */
function hookTrust(root: string, cwd: string, layers: Config[]): string[] {
  const moved = layers
    .flatMap(({ hooks }) => Object.entries(hooks?.state ?? {}))
    .filter(([key]) => key.startsWith(`${root}/.codex/`))
    .map(([key, state]) => [cwd + key.slice(root.length), state]);
  return moved.length > 0 ? [`hooks.state=${inlineTable(Object.fromEntries(moved))}`] : [];
}

/** A TOML table on one line. A dotted key would not do, as Codex splits it at a path's dots. */
function inlineTable(table: object): string {
  const pairs = Object.entries(table)
    .filter(([, value]) => isSet(value))
    .map(
      ([key, value]) =>
        `${JSON.stringify(key)}=${typeof value === "object" ? inlineTable(value) : JSON.stringify(value)}`,
    );
  return `{${pairs.join(",")}}`;
}

function isSet(value: unknown): boolean {
  return value !== undefined;
}
