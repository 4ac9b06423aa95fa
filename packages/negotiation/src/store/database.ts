// The database interface that the library needs, and its implementation over `node:sqlite`.
import { invalid } from "../errors.ts";
import { MIGRATIONS } from "./migrations.ts";

type Parameter = string | number | null;

/** A SQLite database that supports FTS5 and already has the tables of `MIGRATIONS`. */
export interface Database {
  all<Row>(sql: string, ...values: Parameter[]): Row[];
  get<Row>(sql: string, ...values: Parameter[]): Row | undefined;
  /** Returns the id of the last row inserted. */
  run(sql: string, ...values: Parameter[]): number;
  /**
   * Runs `body` holding the write lock, and commits unless it throws. A call inside another joins
   * it.
   */
  write<T>(body: () => T): T;
  /** Runs `body` in a read transaction, so that all its queries see the same data. */
  read<T>(body: () => T): T;
}

/** The part of `node:sqlite`'s `DatabaseSync` that is used. */
interface Connection {
  readonly isTransaction: boolean;
  exec(sql: string): void;
  prepare(sql: string): PreparedStatement;
}

interface PreparedStatement {
  all(...values: Parameter[]): unknown[];
  run(...values: Parameter[]): { lastInsertRowid: number | bigint };
}

/** Wraps a connection to a database used only for deals, creating or migrating its tables. */
export function openDatabase(connection: Connection): Database {
  const statements = new Map<string, PreparedStatement>();
  const prepare = (sql: string) => {
    const statement = statements.get(sql) ?? connection.prepare(sql);
    statements.set(sql, statement);
    return statement;
  };
  function transaction<T>(begin: string, body: () => T): T {
    if (connection.isTransaction) return body();
    connection.exec(begin);
    try {
      const result = body();
      connection.exec("COMMIT");
      return result;
    } finally {
      if (connection.isTransaction) connection.exec("ROLLBACK");
    }
  }
  const db: Database = {
    all: <Row>(sql: string, ...values: Parameter[]) => prepare(sql).all(...values) as Row[],
    get: <Row>(sql: string, ...values: Parameter[]) => db.all<Row>(sql, ...values)[0],
    run: (sql, ...values) => Number(prepare(sql).run(...values).lastInsertRowid),
    write: (body) => transaction("BEGIN IMMEDIATE", body),
    read: (body) => transaction("BEGIN", body),
  };

  connection.exec(
    "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON",
  );
  connection.exec("PRAGMA fullfsync = ON"); // Or a flush on macOS stops at the drive's cache.
  db.write(() => {
    const version = db.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (version > MIGRATIONS.length)
      throw invalid("A newer release wrote this database; upgrade to open it.");
    for (const migration of MIGRATIONS.slice(version)) connection.exec(migration);
    connection.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
  return db;
}

/** A value that changes whenever this or any other connection writes to the database. */
export function writeVersionOf(db: Database): string {
  return JSON.stringify(db.get("SELECT data_version, total_changes() FROM pragma_data_version"));
}
