import { randomBytes } from "node:crypto";
import type { RunIdentity } from "../rules/state.ts";
import { Database, StoreDamaged } from "./database.ts";
import { HireRecords } from "./hires.ts";
import { Home } from "./home.ts";
import { Journal } from "./journal.ts";
import { MIGRATIONS } from "./migrations.ts";
import { NetworkRecords } from "./networks.ts";
import { EMPTY_PLAN } from "./plans.ts";
import { ServedTasks } from "./served.ts";

const IDENTITY = "SELECT id, root, plan_path AS planPath, branch FROM runs";

/** Where a run started: at `HEAD`, at `--base`, or on a branch that was already there. */
type Origin = "head" | "base" | "branch";

/** All of one user's runs, in one database. */
export class Store {
  readonly home: Home;
  readonly served: ServedTasks;
  readonly networks: NetworkRecords;
  readonly hires: HireRecords;
  /** The database as given to `@proctor/negotiation`, which keeps its own tables in it. */
  readonly deals: Database;
  readonly #db: Database;

  constructor(env: NodeJS.ProcessEnv) {
    this.home = new Home(env);
    this.#db = new Database(this.home.database, MIGRATIONS);
    this.deals = this.#db;
    this.hires = new HireRecords(this.#db);
    this.networks = new NetworkRecords(this.#db);
    this.served = new ServedTasks(this.#db);
  }

  /** The current run of each plan in a repository, the latest to start first. */
  runsOf(repository: string): RunIdentity[] {
    return this.#db.all(
      `${IDENTITY} WHERE repository = ? AND NOT retired ORDER BY started_at DESC`,
      repository,
    );
  }

  /** Every run, replaced ones too, the latest to start first. */
  allRuns(): RunIdentity[] {
    return this.#db.all(`${IDENTITY} ORDER BY started_at DESC`);
  }

  /**
   * The runs that have neither been replaced nor ended as completed, the latest to start first. It
   * reads only the end of each run's facts. Merging and following change nothing in a run.
   */
  unfinishedRuns(): RunIdentity[] {
    const type = "iif(json_valid(fact), fact ->> '$.type', 'damaged')";
    const ending = `SELECT iif(${type} = 'run.ended', fact ->> '$.ending.state', NULL) FROM facts
      WHERE run_id = runs.id AND ${type} NOT LIKE 'pull.%' AND ${type} != 'run.merging'
      ORDER BY seq DESC LIMIT 1`;
    return this.#db.all(
      `${IDENTITY} WHERE NOT retired AND (${ending}) IS NOT 'completed' ORDER BY started_at DESC`,
    );
  }

  /** The checkouts that runs were started from. */
  roots(): string[] {
    return this.#db.all<{ root: string }>("SELECT DISTINCT root FROM runs").map(({ root }) => root);
  }

  replacedRuns(): Set<string> {
    return new Set(
      this.#db.all<{ id: string }>("SELECT id FROM runs WHERE retired").map(({ id }) => id),
    );
  }

  isReplaced({ id }: RunIdentity): boolean {
    return this.#db.get("SELECT 1 FROM runs WHERE id = ? AND retired", id) !== undefined;
  }

  run(id: string): RunIdentity | undefined {
    return this.#db.get(`${IDENTITY} WHERE id = ?`, id);
  }

  /** The sequence number of a run's latest fact. */
  latestFact({ id }: RunIdentity): number {
    const sql = "SELECT max(seq) AS seq FROM facts WHERE run_id = ?";
    return this.#db.get<{ seq: number | null }>(sql, id)?.seq ?? 0;
  }

  /** A value that changes after any write to the store, by this process or another. */
  revision(): string {
    return JSON.stringify(
      this.#db.get("SELECT data_version, total_changes() FROM pragma_data_version"),
    );
  }

  /** Makes a run, in place of any earlier one of the same plan. */
  createRun(
    repository: string,
    { root, planPath, branch }: Omit<RunIdentity, "id">,
    origin: Origin = "head",
  ): RunIdentity {
    const id = randomBytes(6).toString("hex");
    this.#db.write(() => {
      this.#db.run(
        "UPDATE runs SET retired = 1 WHERE repository = ? AND plan_path = ? AND NOT retired",
        repository,
        planPath,
      );
      this.#db.run(
        "INSERT INTO runs (id, repository, root, plan_path, branch, origin, plan, started_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        ...[id, repository, root, planPath, branch, origin, JSON.stringify(EMPTY_PLAN), Date.now()],
      );
    });
    return { id, root, planPath, branch };
  }

  originOf(run: RunIdentity): Origin | undefined {
    return this.#db.get<{ origin: Origin }>("SELECT origin FROM runs WHERE id = ?", run.id)?.origin;
  }

  /**
   * The git folder that holds a run's refs, which may outlast the checkout that the run was started
   * from.
   */
  repositoryOf(run: RunIdentity): string | undefined {
    return this.#db.get<{ repository: string }>("SELECT repository FROM runs WHERE id = ?", run.id)
      ?.repository;
  }

  /** The git folders that have runs, the latest to start one first. */
  repositories(): string[] {
    const sql = "SELECT repository FROM runs GROUP BY repository ORDER BY max(started_at) DESC";
    return this.#db.all<{ repository: string }>(sql).map(({ repository }) => repository);
  }

  /** The commit that a run was made on, without reading all of its facts. */
  firstBaseOf({ id }: RunIdentity): string {
    const sql =
      "SELECT iif(json_valid(fact), fact ->> '$.base', NULL) AS base FROM facts WHERE run_id = ? ORDER BY seq LIMIT 1";
    return this.#db.get<{ base: string | null }>(sql, id)?.base ?? "";
  }

  /**
   * Moves the runs of the git folder `former` to a repository's new location, unless that already
   * has runs.
   */
  relocate(former: string, { gitDir, root }: { gitDir: string; root: string }): void {
    this.#db.write(() => {
      if (this.runsOf(gitDir).length > 0) return;
      // A linked worktree stays where it was when the main checkout moves.
      const sql =
        "UPDATE runs SET repository = ?, root = iif(root || '/.git' = repository, ?, root) WHERE repository = ?";
      this.#db.run(sql, gitDir, root, former);
    });
  }

  /** Deletes all that is stored of a run. A served task keeps the end that it reported. */
  forget({ id }: RunIdentity): void {
    this.#db.write(() => {
      this.#db.run(
        "UPDATE served_tasks SET run_id = NULL WHERE run_id = ? AND ended_as IS NOT NULL",
        id,
      );
      this.#db.run("DELETE FROM hires WHERE run_id = ?", id);
      this.#db.run("DELETE FROM runs WHERE id = ?", id);
    });
  }

  /** Marks a run as the latest to start, and records the checkout that it is now run from. */
  touch(run: RunIdentity, root: string): RunIdentity {
    this.#db.run("UPDATE runs SET started_at = ?, root = ? WHERE id = ?", Date.now(), root, run.id);
    return { ...run, root };
  }

  journal(run: RunIdentity): Journal {
    return new Journal(this.#db, run);
  }

  /** As `journal`, for a caller that goes on to other runs if this one's record is damaged. */
  journalOrDamage(run: RunIdentity): Journal | StoreDamaged {
    try {
      return this.journal(run);
    } catch (error) {
      if (error instanceof StoreDamaged) return error;
      throw error;
    }
  }

  /** The journals of those of `runs` whose records are whole. */
  readableJournals(runs: RunIdentity[]): Journal[] {
    return runs.map((run) => this.journalOrDamage(run)).filter((one) => one instanceof Journal);
  }

  /** What SQLite finds wrong with the database's file. */
  damage(): string[] {
    return this.#db.damage();
  }

  /** Runs `body` as one transaction, which journals' own writes join. */
  atomically<T>(body: () => T): T {
    return this.#db.write(body);
  }

  copyInto(file: string): void {
    this.#db.copyInto(file);
  }

  close(): void {
    this.#db.close();
  }
}
