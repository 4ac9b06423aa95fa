// What an agent is allowed when it asks. This keeps an honest agent in its place; only `--sandbox` confines one.
import { lstatSync, realpathSync } from "node:fs";
import path from "node:path";
import type { PermissionOption, RequestPermissionOutcome } from "@agentclientprotocol/sdk";
import { contains } from "../../worktree/sandbox/policy.ts";
import type { Job } from "../agent.ts";
import type { ToolCall } from "./tool-calls.ts";

const MAX_PATHS = 1000;
const MAX_PATH_CHARS = 4096;
const READING = ["read", "search", "think"];
const EDITING = ["edit", "delete", "move"];

type Scope = Pick<Job, "cwd" | "writable" | "readOnly">;

/** The answer to a request for permission, and the reason if it is a refusal. No answer outlasts its request. */
export function decide(
  call: Pick<ToolCall, "kind" | "paths">,
  options: PermissionOption[],
  scope: Scope,
): { outcome: RequestPermissionOutcome; refusal: string | null } {
  const offered = (kind: PermissionOption["kind"]) =>
    options.find((option) => option.kind === kind);
  const refusal =
    objection(call, scope) ?? (offered("allow_once") ? null : "it cannot be allowed just once");
  const option = offered(refusal ? "reject_once" : "allow_once");
  return {
    outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
    refusal,
  };
}

function objection({ kind, paths }: Pick<ToolCall, "kind" | "paths">, scope: Scope): string | null {
  if (READING.includes(kind)) return null;
  if (scope.readOnly && !EDITING.includes(kind)) return "this job is only to read";
  if (kind === "switch_mode") return "another mode could stop it from asking";
  if (kind === "execute" || kind === "fetch") return null;
  if (paths.length === 0)
    return EDITING.includes(kind) ? "it does not say which files it would change" : null;
  if (paths.length > MAX_PATHS) return `it names over ${MAX_PATHS} files`;

  const places = scope.writable.flatMap((place) => destination(place, scope.cwd) ?? []);
  const outside = paths.find((file) => {
    const real = destination(file, scope.cwd);
    return real === null || !places.some((place) => contains(place, real));
  });
  if (outside === undefined) return null;
  return scope.readOnly ? "this job is only to read" : `${outside} is outside the worktree`;
}

/** Where a write to `file`, which need not exist, would go. Null if that cannot be told, as with a broken link. */
function destination(file: string, cwd: string): string | null {
  if (file.length > MAX_PATH_CHARS || file.startsWith("~")) return null;
  try {
    // A name at a time, since `..` after a link leads out of the link's target.
    return (path.isAbsolute(file) ? file : `${cwd}/${file}`).split("/").reduce((folder, name) => {
      const next = path.join(folder, name);
      return lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()
        ? realpathSync.native(next)
        : next;
    }, "/");
  } catch {
    return null;
  }
}
