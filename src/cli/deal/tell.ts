// `proctor deal tell` and `proctor deal answer`: what a person says to their agent.
import type { Amendment, Directive, Principal } from "@proctor/negotiation";
import { factsFrom, limitsFrom } from "../../deals/amendment-flags.ts";
import { UserError } from "../../errors.ts";
import { count } from "../../text/clip.ts";
import { plain } from "../../text/printable.ts";
import { limitLines } from "../../views/deals/briefs.ts";
import { commandLine } from "../../views/deals/format.ts";
import { typedChangeLines } from "../../views/deals/notices.ts";
import { aboutOf, changeAs, type DealFlags } from "./context.ts";

const NEXT = "Next: proctor deal run";

interface TellFlags extends DealFlags {
  deal?: string;
  limit?: string[];
  fact?: string[];
  may?: Amendment["may"];
  decide?: Directive;
  id?: string;
}

export function tellCommand(words: string[], flags: TellFlags): Promise<number> {
  const { limit, fact, may, decide, id } = flags;
  const isAmended = [limit, fact, may].some((given) => given !== undefined);
  if (words.length === 0 && !isAmended && decide === undefined)
    throw new UserError("Say something, or give --limit, --fact, --may or --decide.");
  if (decide !== undefined && flags.deal === undefined)
    throw new UserError("--decide is about one deal; add --deal ID.");

  return changeAs(flags, (me) => {
    const about = aboutOf(me, flags.deal, flags);
    const standing = (intent?: string) =>
      me.intents().find(({ name }) => name === intent)?.standing;
    const deal = about.deal ? me.deal(about.deal) : null;
    let said = "That --id has been used before, so nothing was changed.";
    const tell = () => {
      const limits = limitsFrom(
        limit ?? [],
        (deal?.brief ? deal : standing(deal?.intent ?? about.intent))?.limits ?? {},
      );
      // Record the text before the flags' changes, so that the agent takes those changes as the
      // last word.
      const receipt = words.length > 0 ? me.tell(words.join(" "), about) : null;
      if (isAmended) me.amend({ limits, facts: factsFrom(fact ?? []), may }, about);
      if (deal && decide !== undefined) me.decide(deal.id, decide);
      const held = `${deal ? `Deal ${deal.id} is` : "Your deals are"} held until your agent has read this.`;
      const isProseAlone = receipt && !isAmended && decide === undefined;
      const effects = isProseAlone
        ? [...receipt.notes.map(plain), ...typedChangeLines(me.name, about)]
        : [
            ...limitLines(limits).map((line) => `Now ${line}`),
            ...(deal && !deal.next ? [] : [held]),
          ];
      said = [...effects, ...(limit ? agreedOutsideLimits(me) : []), NEXT].join("\n");
    };
    if (id === undefined) tell();
    else me.once(id, tell);
    return said;
  });
}

/** A new limit does not undo an agreement, so the person is told of those that it rules out. */
function agreedOutsideLimits(me: Principal): string[] {
  return me
    .deals()
    .filter(({ state, outsideLimits }) => state === "agreed" && outsideLimits.length > 0)
    .map(
      ({ id, outsideLimits }) =>
        `Deal ${id} was agreed outside your limit on ${outsideLimits.map(plain).join(", ")}. ` +
        `To withdraw: ${commandLine(me.name, "reject", id)}`,
    );
}

export function answerCommand(words: string[], flags: DealFlags): Promise<number> {
  return changeAs(flags, (me) => {
    const answers = answersIn(words, me);
    const { notes } = me.answer(answers);
    return [`${count(Object.keys(answers).length, "answer")} recorded.`, ...notes, NEXT].join("\n");
  });
}

/** Each question's id starts its answer, so an answer of several words needs no quotes. */
function answersIn(words: string[], me: Principal): Record<string, string> {
  const ids = new Set(me.intents().flatMap(({ questions }) => questions.map(({ id }) => id)));
  const answers = new Map<string, string[]>();
  let answer: string[] | undefined;
  for (const word of words) {
    if (answers.has(word))
      throw new UserError(`Question ${word} is answered twice; keep one answer.`);
    if (ids.has(word)) {
      answer = [];
      answers.set(word, answer);
    } else if (answer) answer.push(word);
    else
      throw new UserError(
        `${me.name} has no question ${word}. Start each answer with its id, from \`proctor deal inbox\`.`,
      );
  }
  return Object.fromEntries([...answers].map(([id, said]) => [id, said.join(" ")]));
}
