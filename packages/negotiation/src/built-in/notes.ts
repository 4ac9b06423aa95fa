// Turns a principal's conversation into briefs for the built-in reviewer, which goes only by the
// kind and order of the messages, never by their meaning.
import type { BriefContent, Question, Topic } from "../model.ts";
import type { ReviewContext, ReviewedDeal } from "../ports.ts";
import { yesOrNo } from "../rules/answers.ts";
import { ownValue } from "../rules/limits.ts";

/** The name of the fact that the built-in reviewer asks for when it cannot act on a message. */
export const CONTINUE_FACT = "may go on under the typed limits";

type ConversationMessage = ReviewContext["conversation"][number];

export class ConversationNotes {
  readonly #context: ReviewContext;
  readonly #byTopic = new Map<Topic, ConversationMessage[]>();
  readonly #questions: Map<Topic, Question>;
  readonly #replacedAt: number;
  readonly #limitedAt: number;

  constructor(context: ReviewContext) {
    this.#context = context;
    this.#questions = new Map(context.questions.map((question) => [question.id, question]));
    this.#replacedAt = context.conversation.findLast(({ kind }) => kind === "mandate")?.seq ?? 0;
    this.#limitedAt =
      context.conversation.findLast(
        ({ opportunity, setsLimits = [] }) => opportunity === null && setsLimits.length > 0,
      )?.seq ?? 0;
    for (const message of context.conversation.filter(({ author }) => author === "principal")) {
      if (!this.#byTopic.has(message.opportunity)) this.#byTopic.set(message.opportunity, []);
      this.#about(message.opportunity).push(message);
    }
  }

  hasUnread(opportunity: string): boolean {
    return [null, opportunity].some((topic) => this.#about(topic).at(-1)?.unread);
  }

  /**
   * The latest free-text message on exactly this topic, unless the principal has since given typed
   * input on it, a limit for every deal, or consent to continue. `isHalted` means that they refused
   * consent.
   */
  unhandledMessage(topic: Topic): { text: string; isHalted: boolean } | null {
    let isHalted = false;
    for (const message of this.#about(topic).toReversed()) {
      if (message.seq <= this.#replacedAt) break;
      if (message.kind === "message")
        return isHalted || message.seq > this.#limitedAt ? { text: message.text, isHalted } : null;
      if (message.kind !== "answer") break;
      const consent = this.#factOf(message) === CONTINUE_FACT ? yesOrNo(message.text) : null;
      if (consent) break;
      isHalted ||= consent === false;
    }
    return null;
  }

  /**
   * Drafts a brief for a deal, or else the standing brief: the widest one allowed, with answers
   * added as facts and newer messages appended to its text.
   */
  draft(deal?: ReviewedDeal): Pick<BriefContent, "facts" | "text"> {
    const { standing } = this.#context;
    const ceiling = deal?.ceiling ?? standing;
    const said = [...this.#about(null), ...(deal ? this.#about(deal.opportunity) : [])].sort(
      (a, b) => a.seq - b.seq,
    );
    // A new mandate cancels earlier messages about the whole intent. Messages about this one deal
    // still apply, and have to be appended again.
    const kept =
      deal?.brief?.opportunity && deal.brief.basis >= this.#replacedAt ? deal.brief.basis : null;
    const isNew = ({ seq, opportunity }: ConversationMessage) =>
      seq > (kept ?? (opportunity === null ? standing.basis : 0));
    const notes = said
      .filter((message) => message.kind === "message" && isNew(message))
      .map(({ text }) => text);
    const text = [ceiling.text, ...notes].filter(Boolean).join("\n");
    return { facts: this.#facts(ceiling, said), text };
  }

  /**
   * Collects a brief's facts. If an answer and typed input set the same fact, the later one wins.
   */
  #facts(ceiling: BriefContent, said: ConversationMessage[]): BriefContent["facts"] {
    const answers = new Map<string, string>();
    for (const message of said) {
      if (message.kind === "answer") answers.set(this.#factOf(message), message.text);
      for (const name of message.sets ?? [])
        if (ownValue(ceiling.facts, name) !== undefined) answers.delete(name);
    }
    answers.delete(CONTINUE_FACT);
    return { ...ceiling.facts, ...Object.fromEntries(answers) };
  }

  #factOf(answer: ConversationMessage): string {
    const question = this.#questions.get(answer.question);
    return question?.fact ?? question?.text ?? "";
  }

  #about(topic: Topic): ConversationMessage[] {
    return this.#byTopic.get(topic) ?? [];
  }
}
