// Carries the owner's trust in a checkout over to Gemini CLI. With `--skip-trust` alone it works,
// but does not load the project's settings.
import { existsSync } from "node:fs";
import path from "node:path";
import * as z from "zod";
import { homeOf, realPaths } from "../../../worktree/sandbox/paths.ts";
import { contains } from "../../../worktree/sandbox/policy.ts";
import { maybe, text } from "../fields.ts";
import { type OwnedJob, type OwnerSetup, readSettings } from "./setup.ts";

const TrustedFolders = z.record(z.string(), text);
const Settings = z.object({
  security: maybe(z.object({ folderTrust: z.object({ enabled: z.boolean() }) })),
});

export function geminiSetup(job: OwnedJob): OwnerSetup {
  const { env, checkout } = job;
  const home = path.join(env.GEMINI_CLI_HOME || homeOf(env), ".gemini");
  // These two choices hold for every folder, so Gemini CLI applies them to the worktree by itself.
  if (env.GEMINI_CLI_TRUST_WORKSPACE === "true") return {};
  const { security } = readSettings(job, path.join(home, "settings.json"), Settings);
  if (security?.folderTrust.enabled === false) return {};

  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || path.join(home, "trustedFolders.json");
  const level =
    env.GEMINI_CLI_TRUST_WORKSPACE === "false"
      ? "DO_NOT_TRUST"
      : levelOf(checkout.root, readSettings(job, file, TrustedFolders));
  if (level === "TRUST_FOLDER" || level === "TRUST_PARENT")
    return { env: { GEMINI_CLI_TRUST_WORKSPACE: "true" } };

  const warn = (text: string) => job.emit({ type: "warning", text });
  if (level === "DO_NOT_TRUST") {
    warn(
      `Gemini CLI will not work, since you marked ${checkout.root} as untrusted. To change that, start \`gemini\` there and use /permissions.`,
    );
    // Unlike GEMINI_CLI_TRUST_WORKSPACE=false, this overrides `--skip-trust`.
    return { env: { GEMINI_RESTRICTED_MODE: "true" } };
  }
  if (existsSync(path.join(checkout.root, ".gemini/settings.json")))
    warn(
      `Gemini CLI ignores .gemini/settings.json, since you have not trusted ${checkout.root}. To trust it, start \`gemini\` there once.`,
    );
  return {};
}

/** Of the rules that cover the checkout, the one with the longest path decides. */
function levelOf(root: string, rules: Record<string, string>): string | undefined {
  const covering = Object.entries(rules).filter(([folder, level]) =>
    realPaths([level === "TRUST_PARENT" ? path.dirname(folder) : folder]).some((real) =>
      contains(real, root),
    ),
  );
  return covering.sort(([a], [b]) => b.length - a.length)[0]?.[1];
}
