// Why a principal's speaker or reviewer cannot work, kept until it works again.
import { BOUNDS } from "../bounds.ts";
import type { AgentFailure } from "../model.ts";
import type { Database } from "./database.ts";

type Role = AgentFailure["role"];

export function failuresOf(db: Database, intent: string): AgentFailure[] {
  return db.all("SELECT role, cause, at FROM deal_failures WHERE intent = ? ORDER BY at", intent);
}

export function recordFailure(db: Database, intent: string, role: Role, cause: string): void {
  db.run(
    "INSERT OR REPLACE INTO deal_failures (intent, role, cause, at) VALUES (?, ?, ?, ?)",
    ...[intent, role, cause.replaceAll("\0", "").slice(0, BOUNDS.message), Date.now()],
  );
}

export function clearFailure(db: Database, intent: string, role: Role): void {
  db.run("DELETE FROM deal_failures WHERE intent = ? AND role = ?", intent, role);
}
