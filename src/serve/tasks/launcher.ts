// Starts runs in the repositories that the owner listed, with the agent that the owner chose.
import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { startInBackground } from "../../actions/run/background.ts";
import { CONFIG_FILE, loadSettings } from "../../config/settings.ts";
import { planPathOf } from "../../context/command-context.ts";
import { UserError } from "../../errors.ts";
import { withRepository } from "../../git/repository.ts";
import type { RunIdentity } from "../../rules/state.ts";
import type { Store } from "../../store/store.ts";
import { sha256 } from "../../text/hash.ts";
import { RunAgents } from "../../workspace/run-agents.ts";

export interface ServedRepository {
  /** The name by which A2A callers choose this repository. */
  name: string;
  root: string;
  gitDir: string;
}

export interface AgentFlags {
  agent?: string;
  agentCmd?: string;
}

interface NewPlan {
  project: ServedRepository;
  text: string;
  name: string;
  dialect: string | undefined;
}

export class Launcher {
  readonly projects: ServedRepository[];
  readonly #store: Store;
  readonly #agent: AgentFlags;

  /**
   * Validates the repositories and the agent at start-up, rather than failing on every plan later.
   */
  static async open(store: Store, folders: string[], agent: AgentFlags): Promise<Launcher> {
    const places = await Promise.all(folders.map((folder) => validateRepository(folder, agent)));
    const distinct = [...new Map(places.map((place) => [place.root, place])).values()];
    const projects = distinct.map((place) => {
      const name = path.basename(place.root);
      const isShared = distinct.some(
        (other) => other !== place && path.basename(other.root) === name,
      );
      return { ...place, name: isShared ? place.root : name };
    });
    return new Launcher(store, projects, agent);
  }

  private constructor(store: Store, projects: ServedRepository[], agent: AgentFlags) {
    this.projects = projects;
    this.#store = store;
    this.#agent = agent;
  }

  projectNamed(wanted: string | undefined): ServedRepository {
    if (this.projects.length === 0)
      throw new UserError(
        "This server takes no plans, because its owner has listed no repository with --repo.",
      );
    const [project, rival] = this.projects.filter(
      ({ name, root }) => wanted === undefined || wanted === name || wanted === root,
    );
    if (project && !rival) return project;
    throw new UserError(
      `Set "repository" in the metadata to one of: ${this.projects.map(({ name }) => name).join(", ")}.`,
    );
  }

  projectOf({ root }: RunIdentity): ServedRepository | undefined {
    return this.projects.find((project) => project.root === root);
  }

  /**
   * Saves a plan, starts its run and returns the run's id. The plan's path is derived from
   * `messageId`, so a message that is sent again after a crash finds the same run.
   */
  async start(messageId: string, { project, text, name, dialect }: NewPlan): Promise<string> {
    const key = sha256(messageId).slice(0, 24);
    const folder = this.#store.home.servedPlan(key);
    const file = path.join(folder, `${name}.md`);
    const begun = () =>
      this.#store.runsOf(project.gitDir).find((run) => run.planPath === planPathOf(project, file))
        ?.id;
    const earlier = begun();
    if (earlier) return earlier;

    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(file, text);
    try {
      return await this.resume(
        { root: project.root, planPath: file, branch: `proctor/${name}-${key.slice(0, 8)}` },
        dialect,
      );
    } catch (error) {
      const rival = begun();
      if (rival) return rival;
      rmSync(folder, { recursive: true, force: true });
      throw error;
    }
  }

  /**
   * Starts or resumes a run in the background. It exits when it needs a person, so a waiting task
   * holds no process, and it never pushes.
   */
  async resume(
    { root, planPath, branch }: Omit<RunIdentity, "id">,
    dialect: string | undefined,
  ): Promise<string> {
    const flags = Object.entries({
      branch,
      dialect,
      agent: this.#agent.agent,
      "agent-cmd": this.#agent.agentCmd,
    });
    const given = flags.flatMap(([flag, value]) =>
      value === undefined ? [] : `--${flag}=${value}`,
    );
    const { journal } = await startInBackground(this.#store, root, [
      path.resolve(root, planPath),
      "--no-wait",
      "--no-pr",
      ...given,
    ]);
    return journal.state.id;
  }

  /** Removes this machine's paths and any stack trace from text that an A2A caller will see. */
  redact(text: string): string {
    const { home } = this.#store;
    const places = [
      [home.servedPlan(""), "[plans]"] as const,
      ...[home.path, ...home.outsideFolders()].map((folder) => [folder, "[store]"] as const),
      ...this.projects.map(({ root, name }) => [root, name] as const),
    ];
    return places
      .reduce((rest, [folder, name]) => rest.replaceAll(folder, () => name), text)
      .replace(/\[plans\]\/\w+\//g, "")
      .replace(/\n {4}at .*/g, "");
  }
}

async function validateRepository(
  folder: string,
  agent: AgentFlags,
): Promise<Omit<ServedRepository, "name">> {
  try {
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      throw new UserError("There is no such folder.");
    const { root, gitDir } = await withRepository(
      path.resolve(folder),
      process.env,
      (repository) => repository,
    );
    const settings = loadSettings(root, { ...agent });
    if (settings.fresh)
      throw new UserError(
        `${CONFIG_FILE} sets fresh, so every answer would start its run over; remove it.`,
      );
    new RunAgents(settings, process.env);
    return { root, gitDir };
  } catch (error) {
    throw error instanceof UserError
      ? new UserError(`--repo ${folder}: ${error.message}`, { cause: error })
      : error;
  }
}
