// Tells the person which of Claude Code's tool calls were refused, and what would allow them. It
// ends with success all the same, so nothing else shows why the work is incomplete.
import * as z from "zod";
import { few, oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import type { Job } from "../agent.ts";
import { text, toolInput } from "./fields.ts";

const Denial = z.object({ tool_name: text, tool_use_id: text, tool_input: toolInput });
const Event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("result"), permission_denials: z.array(Denial) }),
  z.object({
    type: z.literal("system"),
    subtype: z.literal("permission_denied"),
    tool_use_id: text,
    decision_reason_type: text,
  }),
]);

const PROTECTED_FILE =
  'It protects files such as .npmrc, .husky/ and .vscode/, whatever the allow rules say. Make that edit yourself, or set `args = ["--permission-mode", "bypassPermissions"]` for this agent in proctor.toml.';
const RULE = "If that should be allowed, change the deny or ask rule in its settings.";
const NOT_ALLOWED =
  "To allow that, add the tool to `permissions.allow` in .claude/settings.local.json, and check that no deny rule covers it.";
/** What to change, by the reason that Claude Code gives for a refusal. */
const REMEDIES = new Map([
  ["safetyCheck", PROTECTED_FILE],
  ["rule", RULE],
  ["subcommandResults", RULE],
]);

/** Returns a function to call with each event of one run. */
export function watchDenials({ cwd, emit }: Job): (json: unknown) => void {
  const reasons = new Map<string, string>();

  function describe({ tool_name: tool, tool_input: input }: z.infer<typeof Denial>): string {
    const subject = input.file_path ?? input.command ?? input.url;
    // Without the worktree's path, the same refusal in several attempts is one warning.
    const call = typeof subject === "string" ? `${tool}(${subject})` : tool;
    return oneLine(printable(call.replaceAll(`${cwd}/`, "")), 100);
  }

  function remedyFor({ tool_use_id: id, tool_name: tool }: z.infer<typeof Denial>): string {
    const reason = reasons.get(id);
    // Older versions give no reason. Edits in the worktree are allowed unless a file is protected.
    if (reason === undefined && /^(Write|Edit)$/.test(tool)) return PROTECTED_FILE;
    return REMEDIES.get(reason ?? "") ?? NOT_ALLOWED;
  }

  return (json) => {
    const event = Event.safeParse(json).data;
    if (event?.type === "system") reasons.set(event.tool_use_id, event.decision_reason_type);
    if (event?.type !== "result") return;
    for (const remedy of new Set(event.permission_denials.map(remedyFor))) {
      const denials = event.permission_denials.filter((denial) => remedyFor(denial) === remedy);
      const calls = few([...new Set(denials.map(describe))]).join(", ");
      emit({ type: "warning", text: `Claude Code was refused ${calls}. ${remedy}` });
    }
  };
}
