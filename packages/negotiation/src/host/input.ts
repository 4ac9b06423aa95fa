// Records what a principal tells their agent. Every input holds the deals that it concerns until a
// deal review has read it.
import { randomBytes } from "node:crypto";
import { invalid, refused } from "../errors.ts";
import type { Deal, Directive, Intent, Message, Question } from "../model.ts";
import { yesOrNo } from "../rules/answers.ts";
import { amended } from "../rules/briefs.ts";
import { POLICIES } from "../rules/policies.ts";
import { describeAmendment } from "../rules/wording.ts";
import * as schemas from "../schemas.ts";
import { addBrief, addDecision, addGrant, ceilingFor, latestBrief } from "../store/briefs.ts";
import {
  addMessage,
  answerQuestion,
  lastInputAbout,
  lastInputOn,
  messagesOf,
  questionsOf,
  retireQuestions,
} from "../store/conversation.ts";
import type { Database } from "../store/database.ts";
import * as intents from "../store/intents.ts";
import { interruptSide, restartSide, restartStalledSides } from "../store/sides.ts";
import { openQuestions } from "./views.ts";

type PrincipalInput = Pick<Message, "opportunity" | "kind" | "text"> & { question?: string };

/**
 * Stores a principal's message, interrupts the turns that it concerns and requests a deal review.
 * Returns the message's sequence number.
 */
export function recordInput(
  db: Database,
  intent: Intent,
  { question, ...input }: PrincipalInput,
): number {
  if (intent.state === "closed")
    throw refused(`The intent ${intent.name} is closed; add its mandate again first.`);
  if (intent.away)
    throw refused(`The agent of ${intent.principal} is on another machine; speak to it there.`);
  if (input.opportunity === null) intents.bumpIntentVersion(db, intent);
  else interruptSide(db, intent.id, input.opportunity);
  intents.requestReview(db, intent.id);
  return addMessage(db, intent.id, { ...input, author: "principal", question: question ?? null });
}

export function addMandate(db: Database, principal: string, input: schemas.Mandate): Intent {
  const {
    name,
    networks,
    intent: text,
    policy,
    side = null,
    quantity = null,
    brief,
    ...rest
  } = schemas.parse(schemas.mandate, input, "The mandate");
  if (!intents.principalNamed(db, principal))
    intents.putPrincipal(db, { name: principal, executor: intents.HOST, away: false });
  const earlier = intents.intentsOf(db, principal).find((intent) => intent.name === name);
  if (earlier && earlier.policy !== policy)
    throw invalid(
      `The intent ${name} has the policy ${earlier.policy}; give the new one another name.`,
    );

  const id = earlier?.id ?? randomBytes(8).toString("hex");
  intents.putIntent(db, { id, principal, name, venue: null, text, policy }, networks);
  const state = earlier?.state === "paused" ? "paused" : "active";
  const intent: Intent = { ...(intents.intentById(db, id) as Intent), state, revoked: false };
  intents.updateListing(db, intent, { side, quantity, looking: true });
  const said = `${earlier ? "Replaced" : "Added"} the mandate.`;
  const basis = recordInput(db, intent, { opportunity: null, kind: "mandate", text: said });
  const saved = addBrief(db, id, {
    ...rest,
    text: brief,
    opportunity: null,
    source: "principal",
    basis,
  });
  addGrant(db, id, { ...rest, kind: "mandate", opportunity: null, seq: basis, brief: saved });
  retireQuestions(db, id, null);
  restartStalledSides(db, id);
  return intent;
}

/**
 * Changes some limits or facts. Apart from a new mandate, this is the only way to widen a limit.
 */
export function amend(
  db: Database,
  intent: Intent,
  opportunity: string | null,
  input: schemas.Amendment,
): void {
  const change = schemas.parse(schemas.amendment, input, "The change");
  if (!POLICIES[intent.policy].hasTerms && Object.keys(change.limits ?? {}).length > 0)
    throw invalid("An introduction has no terms, and so no limits.");
  const text = describeAmendment(change);
  if (text === null) throw invalid("Give a limit, a fact, or what the agent may do.");
  const current = latestBrief(db, intent.id, opportunity);
  const isCurrent = current
    ? current.basis >= lastInputOn(db, intent.id, opportunity)
    : lastInputAbout(db, intent.id, opportunity) === 0 &&
      (latestBrief(db, intent.id, null)?.basis ?? 0) >= lastInputAbout(db, intent.id, null);
  const seq = recordInput(db, intent, { opportunity, kind: "amendment", text });
  const content = amended(ceilingFor(db, intent.id, opportunity), change);
  // `basis` is the last message that a brief reflects. If the old brief was behind, the amended one
  // stays behind, so that amending does not make unread messages count as read.
  const basis = isCurrent ? seq : (current?.basis ?? 0);
  const brief = addBrief(db, intent.id, { ...content, opportunity, source: "principal", basis });
  addGrant(db, intent.id, { ...change, kind: "amendment", opportunity, seq, brief });
  retireQuestions(db, intent.id, opportunity);
  if (opportunity === null) restartStalledSides(db, intent.id);
  else restartSide(db, intent.id, opportunity);
}

export function decide(db: Database, intent: Intent, deal: Deal, directive: Directive): void {
  recordInput(db, intent, {
    opportunity: deal.opportunity,
    kind: "decision",
    text: `Decided: ${directive}.`,
  });
  addDecision(db, intent.id, deal, "principal", directive);
  restartSide(db, intent.id, deal.opportunity);
  // Declining needs no facts, so open questions about the deal are withdrawn.
  if (directive === "decline") retireQuestions(db, intent.id, deal.opportunity);
}

/**
 * Records those of `answers`, keyed by question id, that answer this intent's questions. Returns a
 * note on each answer that settles nothing.
 */
export function answer(db: Database, intent: Intent, answers: Map<string, string>): string[] {
  const lastReplies = new Map(
    messagesOf(db, intent.id).map(({ question, text }) => [question, text]),
  );
  const isRepeat = ({ id }: Question) => lastReplies.get(id) === answers.get(id);
  const given = questionsOf(db, intent.id).filter(
    (question) => answers.has(question.id) && !isRepeat(question),
  );
  if (given.length > 0 && POLICIES[intent.policy].batch !== null)
    requireWholeBatch(given, openQuestions(db, intent));
  for (const { id, opportunity, state, source } of given) {
    const text = answers.get(id) ?? "";
    recordInput(db, intent, {
      opportunity,
      kind: state === "open" ? "answer" : "message",
      text,
      question: id,
    });
    if (state !== "open") continue;
    answerQuestion(db, id, text);
    if (opportunity !== null) restartSide(db, intent.id, opportunity);
    else if (source === "turn") restartStalledSides(db, intent.id);
  }
  return given
    .filter((question) => question.yesOrNo && yesOrNo(answers.get(question.id)) === null)
    .map(
      ({ id }) =>
        `The answer to ${id} is not a clear yes or no, so it counts as neither, ` +
        "and your agent may ask again.",
    );
}

function requireWholeBatch(given: Question[], open: Question[]): void {
  const late = given.find(({ state }) => state !== "open");
  if (late)
    throw refused(
      `Question ${late.id} has been ${late.state}; send a message to your agent instead.`,
    );
  const batches = new Set(given.map(({ batch }) => batch));
  const ids = open.filter(({ batch }) => batches.has(batch)).map(({ id }) => id);
  if (given.length !== ids.length)
    throw refused(`Answer exactly these, together: ${ids.join(", ")}. Nothing was recorded.`);
}
