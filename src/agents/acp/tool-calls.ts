import * as z from "zod";
import { maybe, text } from "../cli/fields.ts";
import type { Session } from "../cli/session.ts";

/** The most text that is remembered about tool calls. The oldest calls are forgotten first. */
const REMEMBERED_CHARS = 2 ** 21;
/** An estimate of the memory that each remembered string uses beyond its text. */
const OVERHEAD_CHARS = 100;

const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).catch([]);

/** An update to a tool call. Any field but the id may be omitted, and then keeps its value. */
export const ToolCallUpdate = z.object({
  toolCallId: z.string(),
  kind: text,
  title: text,
  status: text,
  locations: listOf(z.object({ path: text })),
  content: listOf(z.object({ path: text, content: maybe(z.object({ text })) })),
  rawInput: maybe(z.object({ command: text })),
  rawOutput: text,
});
type ParsedUpdate = z.infer<typeof ToolCallUpdate>;

export interface ToolCall {
  kind: string;
  title: string;
  paths: string[];
  /** The description of this call that was last written to the transcript. */
  lastLogged: string;
}

/** Merges partial updates into whole tool calls, and writes the calls to the transcript. */
export class ToolCalls {
  readonly #session: Session;
  readonly #recent = new Map<string, ToolCall>();
  #chars = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Applies an update, and returns all that is now known about its tool call. */
  note(update: ParsedUpdate): ToolCall {
    const known = this.#forget(update.toolCallId);
    const named = [...update.locations, ...update.content].map(({ path }) => path).filter(Boolean);
    const call = {
      // OpenCode asks about any call that reaches outside its folder as one of the kind "other".
      kind: (update.kind !== "other" && update.kind) || known?.kind || "other",
      title: update.rawInput?.command || update.title || known?.title || "",
      paths: [...new Set([...(known?.paths ?? []), ...named])],
      lastLogged: known?.lastLogged ?? "",
    };
    this.#show(call, update);
    this.#remember(update.toolCallId, call);
    return call;
  }

  #show(call: ToolCall, { status, content, rawOutput }: ParsedUpdate): void {
    const ended = status === "completed" || status === "failed";
    const subject = (call.kind !== "execute" && call.paths[0]) || call.title;
    // Some agents announce a tool by its bare name while the model is still writing its input.
    const premature = status === "pending" && /^\w*$/.test(subject);
    if (subject !== call.lastLogged && !premature && !(ended && call.lastLogged)) {
      this.#session.calledTool(call.kind, { description: subject });
      call.lastLogged = subject;
    }
    if (!ended) return;
    const output = content.flatMap((part) => part.content?.text ?? []).join("\n");
    this.#session.transcript.toolOutput(output || rawOutput);
  }

  #remember(id: string, call: ToolCall): void {
    this.#recent.set(id, call);
    this.#chars += sizeOf(id, call);
    for (const oldest of this.#recent.keys()) {
      if (this.#chars <= REMEMBERED_CHARS) break;
      this.#forget(oldest);
    }
  }

  #forget(id: string): ToolCall | undefined {
    const call = this.#recent.get(id);
    if (call) this.#chars -= sizeOf(id, call);
    this.#recent.delete(id);
    return call;
  }
}

function sizeOf(id: string, { kind, title, lastLogged, paths }: ToolCall): number {
  return [id, kind, title, lastLogged, ...paths].reduce(
    (sum, part) => sum + part.length + OVERHEAD_CHARS,
    0,
  );
}
