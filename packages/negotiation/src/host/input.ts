// What a principal says to their agent. Each of these holds the writes that it concerns until a review has read it.
import { randomBytes } from "node:crypto";
import { invalid, refused } from "../errors.ts";
import type { Deal, Directive, Intent, Message, Question } from "../model.ts";
import { POLICIES } from "../rules/policies.ts";
import * as schemas from "../schemas.ts";
import { addBrief, addDecision, ceilingFor, latestBrief } from "../store/briefs.ts";
import { addMessage, answerQuestion, lastInputOn, questionsOf, retireQuestions } from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import * as intents from "../store/intents.ts";
import { interruptSide, restartSide, restartStalledSides } from "../store/sides.ts";
import { askedNow } from "./views.ts";

type Input = Pick<Message, "opportunity" | "kind" | "text"> & { question?: string };

export function hear(db: Database, intent: Intent, { question, ...input }: Input): number {
  if (intent.state === "closed") throw refused(`The intent ${intent.name} is closed; add its mandate again first.`);
  if (intent.away) throw refused(`The agent of ${intent.principal} is on another machine; speak to it there.`);
  if (input.opportunity === null) intents.moveIntent(db, intent);
  else interruptSide(db, intent.id, input.opportunity);
  intents.wakeReview(db, intent.id);
  return addMessage(db, intent.id, { ...input, author: "principal", question: question ?? null });
}

export function addMandate(db: Database, principal: string, input: schemas.Mandate): Intent {
  const { name, networks, intent: text, policy, brief, ...rest } = schemas.parse(schemas.mandate, input, "The mandate");
  if (!intents.principalNamed(db, principal))
    intents.putPrincipal(db, { name: principal, executor: intents.HOST, away: false });
  const earlier = intents.intentsOf(db, principal).find((intent) => intent.name === name);
  if (earlier && earlier.policy !== policy)
    throw invalid(`The intent ${name} has the policy ${earlier.policy}; give the new one another name.`);

  const id = earlier?.id ?? randomBytes(8).toString("hex");
  intents.putIntent(db, { id, principal, name, venue: null, text, policy }, networks);
  const state = earlier?.state === "paused" ? "paused" : "active";
  const intent: Intent = { ...(intents.intentById(db, id) as Intent), state, revoked: false };
  const said = `${earlier ? "Replaced" : "Added"} the mandate.`;
  const basis = hear(db, intent, { opportunity: null, kind: "mandate", text: said });
  addBrief(db, id, { ...rest, text: brief, opportunity: null, source: "principal", basis });
  retireQuestions(db, id, null);
  restartStalledSides(db, id);
  return intent;
}

/** The one way, besides a new mandate, to widen a limit. */
export function amend(db: Database, intent: Intent, opportunity: string | null, input: schemas.Amendment): void {
  const change = schemas.parse(schemas.amendment, input, "The change");
  if (!POLICIES[intent.policy].hasTerms && Object.keys(change.limits ?? {}).length > 0)
    throw invalid("An introduction has no terms, and so no limits.");
  const current =
    (opportunity === null ? null : latestBrief(db, intent.id, opportunity)) ?? latestBrief(db, intent.id, null);
  const wasCurrent = (current?.basis ?? 0) >= lastInputOn(db, intent.id, opportunity);
  const seq = hear(db, intent, { opportunity, kind: "mandate", text: describe(change) });
  const base = ceilingFor(db, intent.id, opportunity);
  addBrief(db, intent.id, {
    ...base,
    facts: { ...base.facts, ...change.facts },
    limits: { ...base.limits, ...change.limits },
    may: change.may ?? base.may,
    opportunity,
    source: "principal",
    // Words that the old brief had not taken in are missing from this one too.
    basis: wasCurrent ? seq : (current?.basis ?? 0),
  });
  retireQuestions(db, intent.id, opportunity);
  if (opportunity === null) restartStalledSides(db, intent.id);
  else restartSide(db, intent.id, opportunity);
}

function describe({ limits, facts, may }: schemas.Amendment): string {
  const entries = Object.entries({ ...facts, ...limits, ...(may && { may }) });
  if (entries.length === 0) throw invalid("Give a limit, a fact, or what the agent may do.");
  return `Set ${entries.map(([name, value]) => `${name} to ${JSON.stringify(value)}`).join(", ")}.`;
}

export function decide(db: Database, intent: Intent, deal: Deal, directive: Directive): void {
  hear(db, intent, { opportunity: deal.opportunity, kind: "decision", text: `Decided: ${directive}.` });
  addDecision(db, intent.id, deal, "principal", directive);
  restartSide(db, intent.id, deal.opportunity);
  // Declining needs no fact, so it need not wait for one.
  if (directive === "decline") retireQuestions(db, intent.id, deal.opportunity);
}

/** `answers` are by question id, and all for this intent. */
export function answer(db: Database, intent: Intent, answers: Map<string, string>): void {
  const isRepeat = ({ id, answer }: Question) => answer === answers.get(id);
  const given = questionsOf(db, intent.id).filter((question) => answers.has(question.id) && !isRepeat(question));
  if (given.length > 0 && POLICIES[intent.policy].batch !== null) requireWholeBatch(given, askedNow(db, intent));
  for (const { id, opportunity, state } of given) {
    const text = answers.get(id) ?? "";
    hear(db, intent, { opportunity, kind: state === "open" ? "answer" : "message", text, question: id });
    if (state !== "open") continue;
    answerQuestion(db, id, text);
    if (opportunity !== null) restartSide(db, intent.id, opportunity);
  }
}

function requireWholeBatch(given: Question[], batch: Question[]): void {
  const late = given.find(({ state }) => state !== "open");
  if (late) throw refused(`Question ${late.id} has been ${late.state}; send a message to your agent instead.`);
  const ids = batch.map(({ id }) => id);
  if (given.length !== ids.length || given.some(({ id }) => !ids.includes(id)))
    throw refused(`Answer exactly these, together: ${ids.join(", ")}. Nothing was recorded.`);
}
