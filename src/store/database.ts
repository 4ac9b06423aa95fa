// The only file that knows which SQLite binding is in use. Its API is that of `node:sqlite`.
import { rmSync } from "node:fs";
import {
  DatabaseSync,
  type DatabaseSyncInstance,
  type StatementSyncInstance,
} from "@photostructure/sqlite";
import { codeOf, messageOf, UserError } from "../errors.ts";

type SqlValue = string | number | null;

/**
 * How long to wait for another process's write lock. This is longer than landing a step may hold
 * it.
 */
const BUSY_TIMEOUT_MS = 60_000;

const FREE_SPACE = "free some disk space";

/**
 * SQLite's result codes that put the fault with the file or the system, each with SQLite's fixed
 * text for it. Any other code, such as that of a syntax error, means a bug in proctor.
 */
const STORE_FAULTS = [
  { code: 3, text: "access permission denied" },
  { code: 5, text: "database is locked", isBusy: true },
  { code: 6, text: "database table is locked", isBusy: true },
  { code: 8, text: "attempt to write a readonly database" },
  { code: 10, text: "disk I/O error", advice: FREE_SPACE },
  { code: 11, text: "database disk image is malformed" },
  { code: 13, text: "database or disk is full", advice: FREE_SPACE },
  { code: 14, text: "unable to open database file" },
  { code: 15, text: "locking protocol" },
  { code: 26, text: "file is not a database" },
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

  constructor(file: string, migrations: string[]) {
    this.#file = file;
    this.#connection = this.#withClearErrors(
      () => new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS }),
    );
    try {
      this.#refuseNewer(migrations);
      this.#useWriteAheadLog();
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
    return this.#transaction("BEGIN IMMEDIATE", body);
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

  /**
   * Turns on write-ahead logging. SQLite ignores the busy timeout for this, so it is retried when
   * two processes create a store at once.
   */
  #useWriteAheadLog(): void {
    for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
      try {
        this.#exec("PRAGMA journal_mode = WAL");
        return;
      } catch (error) {
        const isBusy = error instanceof Error && storeFaultOf(error.cause)?.isBusy;
        if (!isBusy || Date.now() > deadline) throw error;
      }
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
        const migration = migrations[version];
        if (migration === undefined) return; // Another process got there first.
        if (version > 0) this.#backUp(`${this.#file}.v${version}.backup`);
        this.#exec(`${migration}; PRAGMA user_version = ${version + 1}`);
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

  #withClearErrors<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      const cause = messageOf(error);
      const fault = storeFaultOf(error);
      if (!fault) throw new Error(`An SQL statement failed: ${cause}`, { cause: error });
      const advice = fault.advice ?? "check that file, or set PROCTOR_HOME to another folder";
      throw new UserError(
        `The store ${this.#file} cannot be used (${cause}); ${advice}, then try again.`,
        { cause: error },
      );
    }
  }
}
