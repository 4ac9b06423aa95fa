// Examines the repository for `doctor`: what a run would do with it. None of its commands is run.

import type { Settings } from "../../config/settings.ts";
import { CONFIG_FILE } from "../../config/settings.ts";
import { withCommandContext } from "../../context/command-context.ts";
import { UserError } from "../../errors.ts";
import { userCommitter } from "../../git/commits.ts";
import { type Repository, resolveCommit } from "../../git/repository.ts";
import { uncommittedFiles, uncommittedWarning } from "../../supervisor/checkout-watch.ts";
import { few, oneLine, short } from "../../text/clip.ts";
import { defaultChecks } from "../../verify/default-checks.ts";
import { describeHooks, findHooks, hooksAreOff, NO_HOOKS } from "../../verify/hooks/find.ts";
import { findCopies } from "../../worktree/setup/copies.ts";
import { createProvisioner } from "../../worktree/setup/index.ts";
import type { SetupOptions } from "../../worktree/setup/options.ts";
import { SAMPLE_PLAN_FILE } from "../init/samples.ts";
import { type Diagnosis, examine, ok, problem, warning } from "./diagnosis.ts";
import { missingProgram } from "./programs.ts";

export async function projectFindings(
  repository: Repository,
  settings: Settings,
): Promise<Diagnosis[]> {
  const { base = "HEAD" } = settings;
  const commit = await resolveCommit(repository, base);
  if (!commit) {
    const detail = settings.base
      ? `The base "${base}" is not a commit here; correct \`base\` in ${CONFIG_FILE}.`
      : "There is no commit to start from; make one with `git commit`.";
    return [problem("base", detail)];
  }
  const setup = setupOptions(repository, settings);
  const findings = await Promise.all([
    examine("set-up", () => setupFindings({ ...setup, copy: [] }, commit)),
    examine("copy", async () =>
      setup.copy.length > 0 ? [ok("copy", few(await findCopies(setup)).join(", "))] : [],
    ),
    examine("tests", () => testFindings(repository, settings, commit), warning),
    examine("signing", () => signingFindings(repository, commit), warning),
    examine("hooks", () => hookFindings(repository, settings), warning),
    examine("checkout", () => checkoutFindings(repository), warning),
  ]);
  return [ok("base", `${base}, at ${short(commit)}`), ...findings.flat()];
}

function setupOptions(
  repository: Repository,
  { setup, setupInputs, copy, setupTimeout }: Settings,
): SetupOptions {
  return {
    ...repository,
    setup: setup ?? null,
    setupInputs,
    copy,
    timeoutMs: setupTimeout,
    env: process.env,
    cacheDir: "",
    originalsDir: "",
    run: () => Promise.reject(new Error("doctor only describes set-up.")),
    onInstall() {},
  };
}

async function setupFindings(options: SetupOptions, commit: string): Promise<Diagnosis[]> {
  const commands = await createProvisioner(options).describe(commit);
  if (commands.length === 0) return [ok("set-up", "nothing to install")];
  // A missing program is only a warning in a compound command, which may succeed without it.
  const findings = commands.map((command) =>
    commandFinding("set-up", command, options.root, /[;|\n]/.test(command) ? warning : problem),
  );
  return Promise.all(findings);
}

async function testFindings(
  { objects, root }: Repository,
  settings: Settings,
  commit: string,
): Promise<Diagnosis[]> {
  const checks = settings.check ?? (await defaultChecks(objects, commit, process.env));
  const findings = await Promise.all([
    ...checks.map((command) => commandFinding("tests", command, root, warning)),
    ...settings.finalCheck.map((command) => commandFinding("final check", command, root, warning)),
  ]);
  if (findings.length > 0) return findings;
  if (settings.check) return [ok("tests", `none, as ${CONFIG_FILE} asks`)];
  const advice = `install the project's test runner, or set \`check\` in ${CONFIG_FILE}`;
  return [
    warning(
      "tests",
      `No test command was found, so steps will face only their own checks; ${advice}.`,
    ),
  ];
}

async function commandFinding(
  topic: string,
  command: string,
  root: string,
  ifMissing: typeof problem,
) {
  const missing = await missingProgram(command, root);
  if (!missing) return ok(topic, oneLine(command));
  const advice = `install it, or give another command in ${CONFIG_FILE}`;
  return ifMissing(
    topic,
    `\`${oneLine(command)}\` needs ${missing}, which cannot be found; ${advice}.`,
  );
}

/**
 * Signs a trial commit, which is the only way to know that signing will not wait for a passphrase.
 * No ref points to that commit.
 */
async function signingFindings(repository: Repository, base: string): Promise<Diagnosis[]> {
  const setting = await repository.git.text([
    "config",
    "--type=bool",
    "--default=false",
    "commit.gpgSign",
  ]);
  if (setting !== "true") return [ok("signing", "off")];
  const commit = await userCommitter(repository);
  try {
    await commit((await repository.objects.commit(base)).tree, base, "A trial signature");
    return [ok("signing", "on, and a trial commit was signed")];
  } catch (error) {
    throw error instanceof UserError
      ? new UserError(`No step could land. ${error.message}`, { cause: error })
      : error;
  }
}

function hookFindings(repository: Repository, settings: Settings): Diagnosis[] {
  const hooks = findHooks(repository);
  if (hooks.length === 0) return settings.hooks ? [warning("hooks", NO_HOOKS)] : [];
  if (!settings.hooks) return [warning("hooks", hooksAreOff(hooks))];
  return [ok("hooks", `each step must pass your ${describeHooks(hooks)}`)];
}

/** A run reads its plan from the checkout, so the plans that proctor knows of are left out. */
async function checkoutFindings(repository: Repository): Promise<Diagnosis[]> {
  const plans = await withCommandContext(repository.root, process.env, async ({ store }) =>
    store.runsOf(repository.gitDir).map(({ planPath }) => planPath),
  );
  const [unseen] = uncommittedWarning(
    await uncommittedFiles(repository, SAMPLE_PLAN_FILE, ...plans),
  );
  if (!unseen) return [ok("checkout", "no uncommitted changes that a run would miss")];
  return [warning("checkout", `${unseen} Commit any that it needs, other than its plan.`)];
}
