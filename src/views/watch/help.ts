// The help dialog, and the line of key hints at the foot of the screen.
import stringWidth from "string-width";
import type { Paint } from "../style.ts";
import type { Binding, DialogRequest } from "./screen.ts";

const KEY_NAMES: Record<string, string> = { return: "enter", escape: "esc" };

const HELP: Record<string, [keys: string, does: string][]> = {
  Anywhere: [
    ["↑ ↓  j k", "move; also PgUp, PgDn, and g or G for the ends"],
    ["enter  esc", "go in, go back"],
    ["d", "deals"],
    ["q", "leave; runs carry on"],
  ],
  "A plan or a step": [
    ["a", "answer its question, or see and approve what waits"],
    ["n  /", "go to the next step that needs you; find a step"],
    ["t  T", "correct the step; correct every step"],
    ["c  C", "the same, but keep the edits so far"],
    ["r  s  R", "retry, skip or reject the step"],
    ["x  X", "cancel the step; cancel the run"],
    ["tab  1-5", "output, diff, checks, prompt, text"],
    ["[  ]", "earlier and later attempts"],
    ["/  n  N", "in a step: search; next and previous match"],
  ],
  Deals: [
    ["a", "approve the deal, answer your agent, or move a stuck deal on"],
    ["L", "set a limit"],
    ["m  x  p", "message your agent; end the deal; next principal"],
  ],
  Typing: [["ctrl-j", "a new line; the other keys are a shell's"]],
};

export function help(paint: Paint): DialogRequest {
  const body = Object.entries(HELP).flatMap(([title, keys]) => [
    paint("bold", title),
    ...keys.map(([key, does]) => `  ${paint("cyan", key.padEnd(12))}${does}`),
  ]);
  return { title: "Keys", body, wants: "nothing" };
}

/** Lists as many key hints as fit in `width`. */
export function legend(paint: Paint, bindings: Binding[], width: number): string {
  const hints = bindings.flatMap(({ keys: [key = ""], hint }) =>
    hint ? `${paint("cyan", KEY_NAMES[key] ?? key)} ${paint("dim", hint)}` : [],
  );
  while (hints.length > 1 && stringWidth(hints.join("  ")) > width) hints.pop();
  return hints.join("  ");
}
