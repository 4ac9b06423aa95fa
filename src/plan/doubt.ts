// Warns when a Markdown plan could as well be read in another way.
import { count } from "../text/clip.ts";
import type { DialectName } from "./dialects/names.ts";
import type { MarkdownDialect } from "./draft.ts";
import type { DocumentOutline } from "./markdown/outline.ts";
import type { Problems } from "./problems.ts";

interface Doubt {
  /** The dialects that the author may have meant, likeliest first. */
  rivals: MarkdownDialect[];
  /** Why the reading is a guess even if no rival gives other steps. */
  guess?: string;
}

/** Returns the rivals that give other steps, or undefined if the reading is not in doubt. */
export function warnOfDoubt(
  outline: DocumentOutline,
  chosen: MarkdownDialect,
  { rivals, guess }: Doubt,
  problems: Problems,
): DialectName[] | undefined {
  const readings = new Map<string, { name: DialectName; steps: number }>();
  const names = new Set<DialectName>();
  for (const dialect of [chosen, ...rivals]) {
    const steps = dialect.stepsIn(outline);
    const key = steps.map(({ line, column }) => `${line}:${column}`).join();
    if (readings.has(key) || names.has(dialect.name) || (key === "" && dialect !== chosen))
      continue;
    readings.set(key, { name: dialect.name, steps: steps.length });
    names.add(dialect.name);
  }
  const [ours, next, ...others] = readings.values();
  if (!ours || !(next || (guess && ours.steps > 0))) return undefined;

  const opening = `read as ${ours.name}, this plan has ${count(ours.steps, "step")}`;
  const further = others.map(
    ({ name, steps }) => `; --dialect ${name} gives ${count(steps, "step")}`,
  );
  problems.warnOfDialect(
    next
      ? `${opening}; read as ${next.name}, it has ${count(next.steps, ours.steps === next.steps ? "other step" : "step")}. ` +
          `If that is what you mean, add --dialect ${next.name}${further.join("")}`
      : `${opening}, but ${guess}. Confirm that with --dialect ${ours.name}, or convert the file with \`proctor draft --from\``,
  );
  return [...names].slice(1);
}
