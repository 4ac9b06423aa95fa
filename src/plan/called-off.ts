// Finds the steps that their author called off. They stay in the plan, but no agent gets them.
import { enclosingGroups, type Plan, type Step } from "./plan.ts";
import { cite, type Problems } from "./problems.ts";
import { CALLED_OFF_HEADING, CALLED_OFF_NOTE, CALLED_OFF_STATUS } from "./vocabulary.ts";

/** What may come before a struck-out title: a number or an id, and tags such as `[P]`. */
const LABEL = /^[^\p{L}~]*(?:[\p{L}-]{0,12} ?\d[\w.]*[^\p{L}~[]*)?(?:\[\w+\] ?)*(?=~~)/u;
/** A note may follow the struck words. Plain words after them are a rewording, which is work. */
const STRUCK = /^~~(?:[^~]+…$|.+?~~(?:$|\s*[^\p{L}\p{N}\s→]|\s*\p{Lu}{4,}(?!\p{Ll})))/u;

const isStruck = (title: string) => STRUCK.test(title.replace(LABEL, ""));

/** The `calledOff` field of a step that has this status in its own tool. */
export function calledOffBy(status: string): Pick<Step, "calledOff"> {
  return CALLED_OFF_STATUS.test(status) ? { calledOff: `its status is ${cite(status)}` } : {};
}

/** Sets `calledOff` on the open steps whose title, status line or section calls them off. */
export function markCalledOff(plan: Pick<Plan, "steps" | "groups">, problems: Problems): void {
  const headings = new Set(
    plan.groups.filter(
      ({ title }) =>
        CALLED_OFF_HEADING.test(title) || CALLED_OFF_NOTE.test(title) || isStruck(title),
    ),
  );
  for (const step of plan.steps) {
    const heading = enclosingGroups(plan, step).find((group) => headings.has(group));
    const reason =
      step.calledOff ?? ownReason(step) ?? (heading && `it is under ${cite(heading.title)}`);
    if (step.done) delete step.calledOff;
    else if (reason) step.calledOff = reason;
  }
  const calledOff = new Set(plan.steps.flatMap((step) => (step.calledOff ? step.id : [])));
  for (const { id, line, after } of plan.steps.filter((step) => !step.done && !step.calledOff)) {
    const missing = after.find((other) => calledOff.has(other));
    if (missing)
      problems.warn(line, `${id} will run, although ${missing}, which it waits for, is skipped`);
  }
}

function ownReason({ title: written, text, issues }: Step): string | undefined {
  // An imported title was written by whoever filed the issue, who has no say in what runs.
  const title = issues ? "" : written;
  if (isStruck(title)) return "its title is struck out";
  // Only a heading's section has a status line. Deeper in a list, one may be about a subtask.
  const [, status = ""] = /^#[^\n]*\n+(?:- )?[*_]{0,2}(status\b.{0,80})/i.exec(text) ?? [];
  const [, word] =
    CALLED_OFF_NOTE.exec(title) ?? CALLED_OFF_NOTE.exec(status.replace(/[*_]/g, "")) ?? [];
  return word && `it is marked ${cite(word)}`;
}
