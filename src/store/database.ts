// The only file that knows which SQLite binding is in use. Its API is that of `node:sqlite`.
import { rmSync } from "node:fs";
import {
  DatabaseSync,
  type DatabaseSyncInstance,
  type StatementSyncInstance,
} from "@photostructure/sqlite";
import { codeOf, MachineFault, messageOf, UserError } from "../errors.ts";

type SqlValue = string | number | null;

/**
 * How long to wait for another process's write lock. The wait blocks this process, which handles no
 * signal meanwhile, so it is short. No process needs the lock for more than moments.
 */
const LOCK_PATIENCE_MS = 10_000;
/** How long one try for the lock takes. */
const LOCK_TRY_MS = 50;
/** How long a `NotYet` is waited out. This is longer than git may take to move a branch. */
const NOT_YET_PATIENCE_MS = 20_000;

const FREE_SPACE = "free some disk space";
const FIND_HOLDER =
  "another process holds its lock, so resume or end any proctor or SQLite client that is suspended";

/** Part of the store cannot be read back. */
export class StoreDamaged extends MachineFault {}

/** Thrown within `write` to give up the lock, and have the whole transaction tried again shortly. */
export class NotYet extends MachineFault {}

/**
 * SQLite's result codes that put the fault with the file or the system, each with SQLite's fixed
 * text for it. Any other code, such as that of a syntax error, means a bug in proctor.
 */
const STORE_FAULTS = [
  { code: 3, text: "access permission denied" },
  { code: 5, text: "database is locked", isBusy: true, advice: FIND_HOLDER },
  { code: 6, text: "database table is locked" },
  { code: 8, text: "attempt to write a readonly database" },
  { code: 10, text: "disk I/O error", advice: FREE_SPACE },
  { code: 11, text: "database disk image is malformed", isDamage: true },
  { code: 13, text: "database or disk is full", advice: FREE_SPACE },
  { code: 14, text: "unable to open database file" },
  { code: 15, text: "locking protocol" },
  { code: 26, text: "file is not a database", isDamage: true },
];

function storeFaultOf(error: unknown) {
  if (!(error instanceof Error) || codeOf(error) !== "ERR_SQLITE_ERROR") return undefined;
  // The low byte of an extended result code is the primary code.
  if ("errcode" in error)
    return STORE_FAULTS.find(({ code }) => code === (Number(error.errcode) & 0xff));
  // The binding gives no result code for an error in reading rows, only the code's fixed text.
  return STORE_FAULTS.find(({ text }) => text === error.message);
}

export class Database {
  readonly #file: string;
  readonly #connection: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();
  /** When this process first and last found the lock taken, since it last held it. */
  #lockedOut: { since: number; latest: number } | null = null;

  constructor(file: string, migrations: string[]) {
    this.#file = file;
    this.#connection = this.#withClearErrors(
      () => new DatabaseSync(file, { timeout: LOCK_TRY_MS }),
    );
    try {
      this.#refuseNewer(migrations);
      this.#exec("PRAGMA journal_mode = WAL");
      // Without `fullfsync`, a flush on macOS stops at the drive's cache.
      this.#exec("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON");
      this.#migrate(migrations);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#withClearErrors(() => this.#prepare(sql).all(...values) as Row[]);
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Runs a statement, and returns the id of the last row inserted. */
  run(sql: string, ...values: SqlValue[]): number {
    return this.#withClearErrors(() => Number(this.#prepare(sql).run(...values).lastInsertRowid));
  }

  /** Runs `body` holding the store's one write lock, and commits unless it throws. */
  write<T>(body: () => T): T {
    if (this.#connection.isTransaction) return body();
    for (const deadline = performance.now() + NOT_YET_PATIENCE_MS; ; pause(LOCK_TRY_MS)) {
      try {
        return this.#transaction("BEGIN IMMEDIATE", () => {
          this.#lockedOut = null;
          return body();
        });
      } catch (error) {
        if (!(error instanceof NotYet) || performance.now() > deadline) throw error;
      }
    }
  }

  /** Whether another process holds the write lock, so that a write would block. */
  isLocked(): boolean {
    return this.#withClearErrors(() => {
      try {
        this.#connection.exec("BEGIN IMMEDIATE; ROLLBACK");
        this.#lockedOut = null;
        return false;
      } catch (error) {
        if (!storeFaultOf(error)?.isBusy) throw error;
        this.#lockedOutMs();
        return true;
      }
    });
  }

  /** What SQLite finds wrong with the file's pages and indexes. This reads the whole file. */
  damage(): string[] {
    try {
      return this.all<{ integrity_check: string }>("PRAGMA integrity_check(3)")
        .map((row) => row.integrity_check)
        .filter((finding) => finding !== "ok");
    } catch (error) {
      if (!(error instanceof StoreDamaged)) throw error;
      return [messageOf(error.cause)];
    }
  }

  /**
   * Runs `body` without waiting for its writes to reach the disk. They survive any crash of
   * proctor, and are flushed by the next ordinary write or by the system. A power cut before then
   * undoes them completely.
   */
  unflushed<T>(body: () => T): T {
    this.#exec("PRAGMA synchronous = NORMAL");
    try {
      return body();
    } finally {
      this.#exec("PRAGMA synchronous = FULL");
    }
  }

  /** Runs `body` on one snapshot of the store. */
  read<T>(body: () => T): T {
    return this.#transaction("BEGIN", body);
  }

  /**
   * Writes one snapshot to `file`, which must be empty if it exists. Writers do not wait for it.
   */
  copyInto(file: string): void {
    this.run("VACUUM INTO ?", file);
  }

  /**
   * The binding cannot finalize statements, so SQLite keeps the file open, with no transaction,
   * until they are collected.
   */
  close(): void {
    this.#connection.close();
  }

  #transaction<T>(begin: string, body: () => T): T {
    if (this.#connection.isTransaction) return body();
    this.#exec(begin);
    try {
      const result = body();
      this.#exec("COMMIT");
      return result;
    } finally {
      if (this.#connection.isTransaction) this.#exec("ROLLBACK");
    }
  }

  #version(): number {
    return this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
  }

  #refuseNewer(migrations: string[]): void {
    if (this.#version() <= migrations.length) return;
    throw new UserError(
      `${this.#file} was written by a newer proctor; upgrade proctor to open it.`,
    );
  }

  #migrate(migrations: string[]): void {
    while (this.#version() < migrations.length) {
      this.write(() => {
        const version = this.#version();
        if (version >= migrations.length) return; // Another process got there first.
        if (version > 0) this.#backUp(`${this.#file}.v${version}.backup`);
        // A new store has nothing to back up, so it takes all the migrations at once.
        const next = version > 0 ? version + 1 : migrations.length;
        for (const migration of migrations.slice(version, next)) this.#exec(migration);
        this.#exec(`PRAGMA user_version = ${next}`);
      });
    }
  }

  /**
   * Copies the store through a second connection, because VACUUM cannot run in a transaction and
   * the main connection must keep its lock.
   */
  #backUp(copy: string): void {
    rmSync(copy, { force: true });
    const reader = new DatabaseSync(this.#file, { readOnly: true });
    try {
      this.#withClearErrors(() => reader.prepare("VACUUM INTO ?").run(copy));
    } finally {
      reader.close();
    }
  }

  #prepare(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #exec(sql: string): void {
    this.#withClearErrors(() => this.#connection.exec(sql));
  }

  /**
   * Notes that the lock is taken, and returns for how long it has been. Writes share this clock, so
   * a process that is stopping does not wait anew for each of its last writes.
   */
  #lockedOutMs(): number {
    const now = performance.now();
    const known = this.#lockedOut;
    const since = known && now - known.latest < LOCK_PATIENCE_MS ? known.since : now;
    this.#lockedOut = { since, latest: now };
    return now - since;
  }

  #withClearErrors<T>(action: () => T): T {
    for (;;) {
      try {
        return action();
      } catch (error) {
        if (!storeFaultOf(error)?.isBusy || this.#lockedOutMs() > LOCK_PATIENCE_MS)
          throw this.#explained(error);
      }
    }
  }

  #explained(error: unknown): Error {
    const cause = messageOf(error);
    const fault = storeFaultOf(error);
    if (!fault) return new Error(`An SQL statement failed: ${cause}`, { cause: error });
    if (fault.isDamage)
      return new StoreDamaged(
        `The store ${this.#file} cannot be used (${cause}); it is damaged. \`proctor doctor\` says how to recover; or set PROCTOR_HOME to another folder.`,
        { cause: error },
      );
    const advice = fault.advice ?? "check that file, or set PROCTOR_HOME to another folder";
    return new MachineFault(
      `The store ${this.#file} cannot be used (${cause}); ${advice}, then try again.`,
      { cause: error },
    );
  }
}

function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
