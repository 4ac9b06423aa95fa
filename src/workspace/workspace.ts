import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { withAgentFiles } from "../agents/cli/owner/provisioner.ts";
import type { Settings } from "../config/settings.ts";
import { ignoring } from "../debug.ts";
import { UserError } from "../errors.ts";
import { type Git, withoutGitLocation } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { runProcess } from "../process/run.ts";
import { USER_FOLDER } from "../process/user-folder.ts";
import type { Home } from "../store/home.ts";
import { testIsolation } from "../verify/check-isolation.ts";
import type { CheckRunner } from "../verify/check-runner.ts";
import { Checks } from "../verify/checks.ts";
import { LocalCheckRunner } from "../verify/local-runner.ts";
import { Merger } from "../verify/merger.ts";
import { MissingFiles } from "../verify/missing-files.ts";
import { allResolvers } from "../verify/resolvers/index.ts";
import { ToolRunner } from "../verify/resolvers/tool-runner.ts";
import { Checkouts } from "../worktree/environment/checkouts.ts";
import { Environments } from "../worktree/environment/environments.ts";
import { withVariables } from "../worktree/environment/worktree-variables.ts";
import { HiddenFiles } from "../worktree/hidden-files.ts";
import { type WorktreeLauncher, WorktreePool } from "../worktree/pool.ts";
import { SetupError } from "../worktree/provisioner.ts";
import { removeFolder } from "../worktree/remove.ts";
import { contains } from "../worktree/sandbox/policy.ts";
import { Sandbox } from "../worktree/sandbox/sandbox.ts";
import { Services } from "../worktree/services/services.ts";
import { createProvisioner } from "../worktree/setup/index.ts";
import type { SetupOptions } from "../worktree/setup/options.ts";

const SETUP_LEFTOVERS =
  "Set-up left a process running, and proctor ended it. If agents or checks need a server, start it under [services.NAME] in proctor.toml.";

interface WorkspaceOptions {
  repository: Repository;
  home: Home;
  settings: Settings;
  env: NodeJS.ProcessEnv;
  /** The id of the run that the workspace's processes belong to. */
  run: string;
  /**
   * The name of the workspace's folder within the run's. Each start uses a new one, which no
   * leftover process is writing to.
   */
  name: string;
  /** Runs checks on other machines. Without it, they run here. */
  verifiers?: CheckRunner | null;
  /** Finds the checkout that `env` may point at, if that is not the repository's own. */
  checkout?(): Promise<Git>;
  onInstall(command: string): void;
  onWarning?(text: string): void;
}

/** The sandbox that the settings ask for, if any. Throws if this machine cannot provide it. */
export function sandboxFor({
  repository,
  home,
  settings,
  env,
}: Pick<WorkspaceOptions, "repository" | "home" | "settings" | "env">): Sandbox | null {
  if (!settings.sandbox) return null;
  return new Sandbox({
    repository,
    home,
    sockets: USER_FOLDER,
    write: settings.sandboxWrite,
    env,
  });
}

/**
 * Where a run works on this machine: worktrees with their dependencies, and the means to run agents
 * and checks in them.
 */
export class Workspace {
  readonly env: NodeJS.ProcessEnv;
  readonly launch: WorktreeLauncher;
  readonly userCheckout: () => Promise<{ root: string; main: string }>;
  readonly agentPool: WorktreePool;
  readonly checkRunner: CheckRunner;
  readonly checks: Checks;
  readonly checkPool: WorktreePool;
  readonly hiddenFiles: HiddenFiles;
  readonly merger: Merger;
  /** Null if checks run on other machines. */
  readonly missingFiles: MissingFiles | null;
  readonly #repository: Repository;
  readonly #folder: string;
  readonly #services: Services;
  readonly #provisioner: ReturnType<typeof createProvisioner>;
  readonly #pools: WorktreePool[];

  constructor({ repository, home, settings, run, name, onInstall, ...options }: WorkspaceOptions) {
    this.#repository = repository;
    this.#folder = path.join(home.worktrees(run), name);
    // Should a worktree lose its .git, git must not go on up to whatever repository holds the
    // store.
    const env = { ...withoutGitLocation(options.env), GIT_CEILING_DIRECTORIES: home.worktrees() };
    const sandbox = sandboxFor({ repository, home, settings, env });
    const checkout = Promise.resolve(options.checkout?.() ?? repository.git);
    const checkouts = checkout.then((git) => Checkouts.read(git));
    const environments = checkouts.then(
      (checkouts) => new Environments(checkouts, home.worktrees()),
    );
    environments.catch(() => {}); // Each launch awaits this, and gets the error.
    const launch: WorktreeLauncher = async ({ needs, ...rest }, ...worktrees) => {
      const worktree =
        worktrees.find((worktree) => contains(worktree.path, rest.cwd)) ?? worktrees[0];
      const own =
        worktree &&
        (await (await environments).of(worktree, withVariables(rest.env, worktree.variables, env)));
      const granted = Object.keys(worktree?.variables ?? {});
      const spec = { ...rest, granted, env: own?.env ?? rest.env, owner: home.owner(run, name) };
      if (!sandbox) return runProcess(spec);
      const write = [...(needs?.write ?? []), ...(own?.needs.write ?? [])];
      const git = await checkout;
      const hidden = await new HiddenFiles({ root: git.cwd, git }, settings).present();
      return sandbox.run(spec, worktrees, { ...needs, ...own?.needs, write, hidden });
    };
    const { onWarning = () => {} } = options;
    const onLeftovers = () => settings.setup && onWarning(SETUP_LEFTOVERS);
    const services = new Services({ settings, folder: this.#folder, launch, env, onWarning });
    const setupOptions: SetupOptions = {
      ...repository,
      cacheDir: sandbox?.installs ?? home.installs,
      originalsDir: path.join(this.#folder, "originals"),
      setup: settings.setup ?? null,
      setupInputs: settings.setupInputs,
      copy: settings.copy,
      timeoutMs: settings.setupTimeout,
      env,
      run: (spec, worktree) => launch({ ...spec, onLeftovers }, worktree),
      onInstall,
    };
    const provisioner = createProvisioner(setupOptions);
    this.#provisioner = provisioner;
    this.env = env;
    this.launch = launch;
    this.#services = services;
    this.userCheckout = async () => ({ root: (await checkout).cwd, main: (await checkouts).main });
    const forAgents = withAgentFiles(provisioner, repository.objects, async () => {
      const git = await checkout;
      const hidden = await new HiddenFiles({ root: git.cwd, git }, settings).present();
      return { root: git.cwd, tracked: await checkouts, hidden, env };
    });
    this.agentPool = new WorktreePool(repository, this.#folder, "agent", forAgents, services);
    this.checkPool = new WorktreePool(repository, this.#folder, "check", provisioner, services);
    const hiddenPool = new WorktreePool(repository, this.#folder, "hidden", provisioner, services);
    this.hiddenFiles = new HiddenFiles(repository, settings);
    this.checkRunner =
      options.verifiers ??
      new LocalCheckRunner({
        pool: this.checkPool,
        root: repository.root,
        hidden: { pool: hiddenPool, files: this.hiddenFiles },
        launch,
        env,
        timeoutMs: settings.checkTimeout,
      });
    this.checks = new Checks(
      this.checkRunner,
      repository.objects,
      settings.verifyJobs,
      services.neighbours,
    );
    // An empty set-up command installs nothing, and still gives submodules and `copy` files.
    const withoutInstalls = createProvisioner({
      ...setupOptions,
      originalsDir: path.join(this.#folder, "merge", "originals"),
      setup: "",
    });
    const pool = new WorktreePool(
      repository,
      path.join(this.#folder, "merge"),
      "check",
      withoutInstalls,
      services,
    );
    this.#pools = [this.agentPool, this.checkPool, hiddenPool, pool];
    const tools = new ToolRunner({ pool, launch, env, timeoutMs: settings.setupTimeout });
    this.merger = new Merger(repository, allResolvers(tools));
    this.missingFiles = options.verifiers
      ? null
      : new MissingFiles({ repository, settings, checks: this.checks, store: home.path });
  }

  /**
   * Sets up one worktree for `commit` and starts its services, so that what cannot work is found
   * before an attempt is spent.
   */
  async trySetup(commit: string, signal: AbortSignal, consequence?: string): Promise<void> {
    if (!(this.checkRunner instanceof LocalCheckRunner)) return;
    const trial = this.checkPool.use({ commit, signal, withServices: true }, async () => {});
    await explainingFailure(trial, consequence);
  }

  /**
   * Tries set-up as `trySetup` does, and has the worktrees of the first agents made in the
   * background. Unless checks or services have to be tried as well, the trial uses one of those.
   */
  prepareWorktrees(
    commit: string,
    { agents, hasSuite }: { agents: number; hasSuite: boolean },
    signal: AbortSignal,
  ): Promise<void> {
    // Searching a large commit for lockfiles takes a while, so begin while git writes its files.
    this.#provisioner.describe(commit).catch(ignoring("working out the set-up ahead of need"));
    const trial =
      agents === 0 || hasSuite || this.#services.areDeclared
        ? this.trySetup(commit, signal)
        : explainingFailure(this.agentPool.addSpare(commit, signal));
    if (agents > 0) this.agentPool.expect({ commit, count: agents, maySetUp: trial });
    return trial;
  }

  /**
   * Finds out whether the checks read the user's checkout. Null if checks run on other
   * machines.
   */
  async testIsolation(
    commit: string,
    suite: string[],
    others: string[],
    signal: AbortSignal,
  ): Promise<string[] | null> {
    if (!(this.checkRunner instanceof LocalCheckRunner)) return null;
    const warnings = await testIsolation(
      { repository: this.#repository, checks: this.checks, commit, signal },
      suite,
      others,
    );
    // A service loads the source before it is spoiled, so a check that asks it rightly passes.
    return warnings && this.#services.areDeclared ? [] : warnings;
  }

  /** With `keepAgents`, the agents' worktrees stay, for the next start to recover their work. */
  async close({ keepAgents = false } = {}): Promise<void> {
    await this.checks.idle();
    await Promise.all(this.#pools.map((pool) => pool.close()));
    this.#services.close();
    if (!existsSync(this.#folder)) return;
    // Removing is mostly waiting for the disk, so the worktrees go side by side.
    const unwanted = keepAgents ? /^((check|hidden)-\d+|originals)$/ : /-\d+$/;
    const names = readdirSync(this.#folder).filter((name) => unwanted.test(name));
    await Promise.all(names.map((name) => removeFolder(path.join(this.#folder, name))));
    if (!keepAgents) await removeFolder(this.#folder);
  }
}

async function explainingFailure(trial: Promise<void>, consequence = "no agent was started") {
  try {
    await trial;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    throw new UserError(`Set-up failed, so ${consequence}. ${error.explanation}`, { cause: error });
  }
}
