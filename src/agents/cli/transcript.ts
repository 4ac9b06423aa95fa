import { clip, oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";
import type { Job } from "../agent.ts";
import { LastOutput } from "../exit.ts";

const TOOL_CHARS = 4000;
const ACTIVITY_CHARS = 100;
/**
 * The parameters that best say what a tool call is about, under the names that the CLIs give them.
 */
const SUBJECT_PARAMETERS = [
  "command",
  "file_path",
  "filePath",
  "pattern",
  "url",
  "query",
  "description",
  "path",
  "dir_path",
];

/** Writes a CLI's run as a person would want to read it. */
export class CliTranscript {
  readonly #emit: Job["emit"];
  readonly #last = new LastOutput();
  #midLine = false;

  constructor(emit: Job["emit"]) {
    this.#emit = emit;
  }

  get lastOutput(): string {
    return this.#last.text();
  }

  activity(summary: string): void {
    this.#emit({
      type: "activity",
      summary: oneLine(printable(summary.slice(0, TOOL_CHARS)), ACTIVITY_CHARS),
    });
  }

  /** Writes text without ending the line, so that the next fragment can continue it. */
  fragment(text: string): void {
    if (text === "") return;
    this.#midLine = !text.endsWith("\n");
    this.#last.write(text);
    this.#emit({ type: "output", data: text });
  }

  line(text: string): void {
    this.fragment(`${this.#midLine ? "\n" : ""}${text}\n`);
  }

  toolCall(name: string, input: Record<string, unknown>): void {
    const subject = SUBJECT_PARAMETERS.map((key) => input[key]).find(
      (value) => typeof value === "string",
    );
    const call = `${name}: ${subject ?? JSON.stringify(input)}`;
    this.line(`> ${clip(call, TOOL_CHARS)}`);
    this.activity(call);
  }

  toolOutput(output: string): void {
    const text = clip(output, TOOL_CHARS).trimEnd();
    if (text !== "") this.line(text.replace(/^/gm, "  "));
  }
}
