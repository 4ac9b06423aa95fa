// Starts the reviewer on the whole branch, and stores its verdict.

import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { AgentEvent, Outcome } from "../../agents/agent.ts";
import { branchReviewPrompt } from "../../agents/branch-review-prompt.ts";
import { findingOf, MAX_FINDINGS } from "../../agents/report.ts";
import { changesBetween, patchBetween } from "../../git/trees.ts";
import { awakeNow } from "../../process/stopwatch.ts";
import { Throttle } from "../../process/throttle.ts";
import type { Finding, Report, Usage } from "../../rules/claims.ts";
import { isUnavailable } from "../../rules/classify.ts";
import { sentence, short } from "../../text/clip.ts";
import { withoutTokens } from "../../text/tokens.ts";
import { findByFormat } from "../../verify/credentials/formats.ts";
import { type ActiveRun, chooseAgent } from "../active-run.ts";
import { AgentLog, USAGE_INTERVAL_MS } from "../step/transcript.ts";
import { recordAvailability } from "../step/work.ts";

/** What the reviewer gets as `PROCTOR_STEP`. */
const STEP = "branch-review";
const TRIES = 2;
/** Timers fall behind the clock while the machine sleeps, so a long wait is made in parts. */
const LONGEST_SLEEP_MS = 60_000;

/** Resolves to null once a verdict on the tip is stored, or else to why there is none. */
export async function readBranch(
  run: ActiveRun,
  reviewer: string,
  signal: AbortSignal,
): Promise<string | null> {
  const { lease, repository, agents, documents } = run;
  const { base, tip } = lease.state;
  const [patch, changes] = await Promise.all([
    patchBetween(repository, base, tip),
    changesBetween(repository, base, tip),
  ]);
  const input = { state: lease.state, documents, patch, files: changes.map(({ path }) => path) };
  const prompt = branchReviewPrompt(input, agents.named(reviewer).howToReport);

  let fault: string | null = null;
  for (let tries = 0; tries < TRIES; ) {
    const choice = chooseAgent(run, [reviewer]);
    if ("obstacle" in choice) return choice.obstacle;
    if ("retryAt" in choice) {
      await sleep(Math.min(choice.retryAt - Date.now(), LONGEST_SLEEP_MS), null, { signal });
      continue;
    }
    const reminder = fault ? `\n\nYou were asked this before, and gave no verdict. ${fault}` : "";
    const answer = await ask(run, reviewer, prompt + reminder, signal);
    recordAvailability(run, reviewer, answer);
    if (isUnavailable(answer.failure)) continue;
    fault = faultIn(answer);
    if (fault === null) {
      const verdict = await verdictIn(run, answer.report);
      lease.record({ type: "branch.reviewed", tip, reviewer, ...verdict });
      return null;
    }
    tries++;
  }
  return (
    `${reviewer} twice gave no verdict. ${fault} Its output is in ${logFileOf(run)}. ` +
    "Run the plan again, with another --reviewer if need be."
  );
}

async function ask(
  run: ActiveRun,
  agent: string,
  prompt: string,
  signal: AbortSignal,
): Promise<Outcome> {
  const { lease, runner } = run;
  const { base, tip, branchReviews } = lease.state;
  lease.note(`${agent} is reading the whole branch, at ${short(tip)}.`);
  const log = new AgentLog(logFileOf(run), lease.secrets);
  const spending = new Spending(run, agent);
  const emit = (event: AgentEvent) => {
    if (event.type === "output") log.write(event.data);
    else if (event.type === "usage") spending.note(event.usage);
    else if (event.type === "warning") lease.warn(withoutTokens(event.text));
  };
  try {
    const key = { step: STEP, attempt: branchReviews.length + 1 };
    const answer = await runner.run({
      ...{ ...key, agent, base, prompt, signal, emit },
      start: tip,
      ref: null,
    });
    spending.note(answer.usage);
    signal.throwIfAborted();
    return withoutTokens(answer);
  } finally {
    log.close();
    spending.flush();
  }
}

function logFileOf({ home, lease: { state } }: ActiveRun): string {
  return path.join(home.logs(state.id), `${STEP}-${state.branchReviews.length + 1}.log`);
}

/** Stores what the reviewer spends while it works, so that a kill does not hide it from the caps. */
class Spending {
  readonly #updates: Throttle;
  #reported: Usage = { tokens: null, costUsd: null };

  constructor({ lease }: ActiveRun, agent: string) {
    let [before, since] = [this.#reported, Math.round(awakeNow())];
    this.#updates = new Throttle(USAGE_INTERVAL_MS, () => {
      const [usage, now] = [this.#reported, Math.round(awakeNow())];
      lease.record({ type: "run.spent", agent, before, usage, ms: now - since });
      [before, since] = [usage, now];
    });
  }

  note({ tokens, costUsd }: Usage): void {
    const known = this.#reported;
    this.#reported = { tokens: tokens ?? known.tokens, costUsd: costUsd ?? known.costUsd };
    this.#updates.request();
  }

  flush(): void {
    this.#updates.flush();
  }
}

/** Why an answer is no verdict, or null if it is one. Silence is not consent from any reviewer. */
function faultIn({ failure, report }: Outcome): string | null {
  const { unreadable, findings, approved, blocked, question } = report;
  if (failure) return sentence(failure.message);
  if (findings === null)
    return `The report's "findings" is not a list of at most ${MAX_FINDINGS} objects, each with a "text".`;
  // An `"approved": false` beside findings is clear enough.
  if (findingsIn(report).length > 0) return null;
  if (unreadable) return sentence(`The report ${unreadable}`);
  return (findings || approved) && !blocked && !question
    ? null
    : 'There was no report with "approved" or "findings".';
}

/** An objection in the form that a step's reviewer uses counts as one more finding. */
function findingsIn({ findings, blocked, question, check }: Report): Finding[] {
  const objections = [{ text: blocked, check }, { text: question }];
  return [...(findings ?? []), ...objections.flatMap((one) => findingOf(one) ?? [])];
}

/** The verdict as it is stored: without credentials, since its words go to agents and commits. */
async function verdictIn(
  { lease: { secrets } }: ActiveRun,
  report: Report,
): Promise<{ findings: Finding[]; summary?: string }> {
  const { summary } = report;
  const all = findingsIn(report);
  const texts = [summary, ...all.flatMap((finding) => Object.values(finding))].join("\n");
  secrets.add((await findByFormat(texts)).map(({ value }) => value));
  return {
    summary: summary && secrets.mask(summary),
    findings: all.map(({ check, ...finding }) => ({
      ...secrets.mask(finding),
      // A check goes into a receipt, so one that holds a secret is not used.
      ...(check && secrets.mask(check) === check && { check }),
    })),
  };
}
