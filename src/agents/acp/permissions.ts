// Answers an ACP agent's requests for permission. This prevents an honest agent's mistakes; only
// `--sandbox` really confines an agent.
import { lstatSync, realpathSync } from "node:fs";
import path from "node:path";
import type { PermissionOption, RequestPermissionOutcome } from "@agentclientprotocol/sdk";
import { logIgnored } from "../../debug.ts";
import { contains } from "../../worktree/sandbox/policy.ts";
import type { Job } from "../agent.ts";
import type { ToolCall } from "./tool-calls.ts";

const MAX_PATHS = 1000;
const MAX_PATH_CHARS = 4096;
const READ_KINDS = ["read", "search", "think"];
const EDIT_KINDS = ["edit", "delete", "move"];

type WriteAccess = Pick<Job, "cwd" | "writable" | "readOnly">;

/**
 * Answers a request for permission, with the reason if it is refused. "Always allow" and "always
 * reject" are never chosen, so each request is judged separately.
 */
export function decidePermission(
  call: Pick<ToolCall, "kind" | "paths">,
  options: PermissionOption[],
  access: WriteAccess,
): { outcome: RequestPermissionOutcome; refusal: string | null } {
  const offered = (kind: PermissionOption["kind"]) =>
    options.find((option) => option.kind === kind);
  const refusal =
    refusalReason(call, access) ??
    (offered("allow_once") ? null : "it cannot be allowed just once");
  const option = offered(refusal ? "reject_once" : "allow_once");
  return {
    outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
    refusal,
  };
}

function refusalReason(
  { kind, paths }: Pick<ToolCall, "kind" | "paths">,
  access: WriteAccess,
): string | null {
  if (READ_KINDS.includes(kind)) return null;
  if (access.readOnly && !EDIT_KINDS.includes(kind)) return "this job is only to read";
  if (kind === "switch_mode") return "another mode could stop it from asking";
  if (kind === "execute" || kind === "fetch") return null;
  if (paths.length === 0)
    return EDIT_KINDS.includes(kind) ? "it does not say which files it would change" : null;
  if (paths.length > MAX_PATHS) return `it names over ${MAX_PATHS} files`;

  const writableRoots = access.writable.flatMap(
    (root) => resolveWriteTarget(root, access.cwd) ?? [],
  );
  const outside = paths.find((file) => {
    const real = resolveWriteTarget(file, access.cwd);
    return real === null || !writableRoots.some((root) => contains(root, real));
  });
  if (outside === undefined) return null;
  return access.readOnly ? "this job is only to read" : `${outside} is outside the worktree`;
}

/**
 * The real path that a write to `file` would reach. The file need not exist. Null if the path
 * cannot be resolved, as with a broken link.
 */
function resolveWriteTarget(file: string, cwd: string): string | null {
  if (file.length > MAX_PATH_CHARS || file.startsWith("~")) return null;
  try {
    // Resolve one component at a time, since `..` after a link is relative to the link's target.
    return (path.isAbsolute(file) ? file : `${cwd}/${file}`).split("/").reduce((folder, name) => {
      const next = path.join(folder, name);
      return lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()
        ? realpathSync.native(next)
        : next;
    }, "/");
  } catch (error) {
    logIgnored("resolving a path that an agent asked to write", error);
    return null;
  }
}
