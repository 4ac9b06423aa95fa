// Searches the whole of a log on the server, and steps through the lines that match.
import { type KeyboardEvent, useState } from "react";
import type { LogMatches } from "../../src/queries/log.ts";
import { count, grouped } from "../../src/text/clip.ts";
import { notice } from "../data/actions.ts";
import { request } from "../data/api.ts";
import type { LogAddress } from "./reader.ts";

const MAX_LENGTH = 200;

interface SearchProps {
  address: LogAddress;
  /** Called with the line to show, or with no line when the search is empty or finds nothing. */
  onFound(text: string, line?: number): void;
}

export function LogSearch({ address, onFound }: SearchProps) {
  const [text, setText] = useState("");
  const [found, setFound] = useState<(LogMatches & { text: string; line?: number }) | null>(null);
  const current = found?.text === text ? found : null;

  // The log is searched anew at each step, since it may have grown.
  async function step(by: 1 | -1) {
    if (!text) return;
    const matches: LogMatches = JSON.parse(await request(address("/matches", { text })));
    const { lines } = matches;
    const from = current?.line;
    const line =
      by === 1
        ? (lines.find((one) => one > (from ?? -1)) ?? lines[0])
        : (lines.findLast((one) => one < (from ?? Infinity)) ?? lines.at(-1));
    setFound({ ...matches, text, line });
    onFound(text, line);
  }
  const go = (by: 1 | -1) =>
    step(by).catch(({ message }: Error) => notice.set({ text: message, failed: true }));

  function onKeyDown({ key, shiftKey }: KeyboardEvent) {
    if (key === "Enter") void go(shiftKey ? -1 : 1);
  }

  return (
    <>
      <input
        type="search"
        aria-label="Search the log"
        placeholder="Search the log"
        maxLength={MAX_LENGTH}
        value={text}
        onKeyDown={onKeyDown}
        onChange={({ target }) => {
          setText(target.value);
          if (!target.value) onFound("");
        }}
      />
      <button type="button" aria-label="Previous match" title="Shift+Enter" onClick={() => go(-1)}>
        ↑
      </button>
      <button type="button" aria-label="Next match" title="Enter" onClick={() => go(1)}>
        ↓
      </button>
      <output className="quiet">{current && tally(current)}</output>
    </>
  );
}

function tally({ lines, total, line }: LogMatches & { line?: number }): string {
  if (line === undefined) return "No match";
  const reach = total > lines.length ? `; only the first ${grouped(lines.length)} are visited` : "";
  return `${grouped(lines.indexOf(line) + 1)} of ${count(total, "line")}${reach}`;
}
