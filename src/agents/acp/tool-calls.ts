import * as z from "zod";
import { maybe, text } from "../cli/fields.ts";
import type { Session } from "../cli/session.ts";

const REMEMBERED_CHARS = 2 ** 21;
/** What keeping a call or a path costs beyond its text. */
const OVERHEAD_CHARS = 100;

const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).catch([]);

/** News of a tool call. All but its id may be left out, and then what was said before holds. */
export const ToolNews = z.object({
  toolCallId: z.string(),
  kind: text,
  title: text,
  status: text,
  locations: listOf(z.object({ path: text })),
  content: listOf(z.object({ path: text, content: maybe(z.object({ text })) })),
  rawInput: maybe(z.object({ command: text })),
  rawOutput: text,
});
type News = z.infer<typeof ToolNews>;

export interface ToolCall {
  kind: string;
  title: string;
  paths: string[];
  /** What the transcript last said of it. */
  shown: string;
}

/** Pieces tool calls together from the news of them, and writes them to the transcript. */
export class ToolCalls {
  readonly #session: Session;
  readonly #recent = new Map<string, ToolCall>();
  #chars = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** All that is now known of the call. */
  note(news: News): ToolCall {
    const known = this.#forget(news.toolCallId);
    const named = [...news.locations, ...news.content].map(({ path }) => path).filter(Boolean);
    const call = {
      // OpenCode asks about any call that reaches outside its folder as one of the kind "other".
      kind: (news.kind !== "other" && news.kind) || known?.kind || "other",
      title: news.rawInput?.command || news.title || known?.title || "",
      paths: [...new Set([...(known?.paths ?? []), ...named])],
      shown: known?.shown ?? "",
    };
    this.#show(call, news);
    this.#remember(news.toolCallId, call);
    return call;
  }

  #show(call: ToolCall, { status, content, rawOutput }: News): void {
    const ended = status === "completed" || status === "failed";
    const subject = (call.kind !== "execute" && call.paths[0]) || call.title;
    // Some agents announce a tool by its bare name while the model is still writing its input.
    const premature = status === "pending" && /^\w*$/.test(subject);
    if (subject !== call.shown && !premature && !(ended && call.shown)) {
      this.#session.calledTool(call.kind, { description: subject });
      call.shown = subject;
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

function sizeOf(id: string, { kind, title, shown, paths }: ToolCall): number {
  return [id, kind, title, shown, ...paths].reduce(
    (sum, part) => sum + part.length + OVERHEAD_CHARS,
    0,
  );
}
