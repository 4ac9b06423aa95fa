// `proctor deal tell` and `proctor deal answer`: what a person says to their agent.
import type { Amendment, Directive, Principal } from "@proctor/negotiation";
import { act, newLimitNotes } from "../../actions/deal/act.ts";
import { factsFrom, limitsFrom } from "../../deals/amendment-flags.ts";
import { UserError } from "../../errors.ts";
import { plain } from "../../text/printable.ts";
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
    const deal = about.deal ? me.deal(about.deal) : null;
    const intent = me.intents().find(({ name }) => name === (deal?.intent ?? about.intent));
    const current = (deal?.brief ? deal : intent?.standing)?.limits ?? {};
    let said = "That --id has been used before, so nothing was changed.";
    const tell = () => {
      const limits = limitsFrom(limit ?? [], current);
      // Record the text before the flags' changes, so that the agent takes those changes as the
      // last word.
      const receipt = words.length > 0 ? me.tell(words.join(" "), about) : null;
      if (isAmended) me.amend({ limits, facts: factsFrom(fact ?? []), may }, about);
      if (deal && decide !== undefined) me.decide(deal.id, decide);
      const held = `${deal ? `Deal ${deal.id} is` : "Your deals are"} held until your agent has read this.`;
      const isProseAlone = receipt && !isAmended && decide === undefined;
      const effects = isProseAlone
        ? [
            ...receipt.notes.map(plain),
            ...typedChangeLines(me.name, about, intent?.policy === "introduce" ? null : current),
          ]
        : [...(limit ? newLimitNotes(me, limits) : []), ...(deal && !deal.next ? [] : [held])];
      said = [...effects, NEXT].join("\n");
    };
    if (id === undefined) tell();
    else me.once(id, tell);
    return said;
  });
}

export function answerCommand(words: string[], flags: DealFlags): Promise<number> {
  return changeAs(flags, (me) => {
    const said = act(me, { act: "answer", answers: answersIn(words, me) });
    return said.join("\n");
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
