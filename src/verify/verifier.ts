// Takes a candidate through the gates. This is the only source of a `Verification`.
import { ignoring } from "../debug.ts";
import type { Check } from "../plan/plan.ts";
import { checkId, distinct } from "../rules/checks.ts";
import type { Refusal } from "../rules/facts.ts";
import { few } from "../text/clip.ts";
import { sha256 } from "../text/hash.ts";
import { Batch } from "./batch.ts";
import type { Candidate, Judgment, Refused, StagedCommit } from "./candidate.ts";
import { type CheckOutcome, refusalForAll, resultOf } from "./checks.ts";
import { withMergedLines } from "./doubts/merged-lines.ts";
import type { CommitGate, Evidence, Gate, Verdict } from "./gates/gate.ts";
import { GATES } from "./gates/index.ts";
import type { BatchVerdict, QueueVerifier } from "./merge-queue.ts";
import { checkNeighbours, prefetchNeighbours } from "./neighbour-checks.ts";
import { stage } from "./stage.ts";
import type { VerifyTools } from "./tools.ts";

const MAX_RECORDED_FILES = 10;

export class Verifier implements QueueVerifier {
  readonly tools: VerifyTools;
  readonly #gates: Gate[];
  /** The judgments that began before their commit's turn. */
  readonly #early = new WeakMap<StagedCommit, Promise<Judgment | undefined>>();

  constructor(tools: VerifyTools, gates = GATES) {
    this.tools = tools;
    this.#gates = gates;
  }

  /** Runs the gates that judge the agent's work by itself, before it joins the merge queue. */
  async judgeProposal(candidate: Candidate, signal: AbortSignal): Promise<Verdict> {
    const evidence: Evidence = {};
    for (const gate of this.#gates.filter((gate) => gate.judges === "proposal")) {
      const verdict = await gate.judge({ tools: this.tools, candidate, evidence, signal });
      if (!("passed" in verdict)) return verdict;
      addEvidence(evidence, verdict.passed);
    }
    return { passed: evidence };
  }

  stage(candidate: Candidate, tip: string, signal: AbortSignal): Promise<StagedCommit | Refused> {
    const { work, isOnBranch } = candidate;
    const parent = isOnBranch && work?.commit === tip ? work.base : tip;
    return stage(this.tools, candidate, parent, this.tools.suite.stateAt(parent).red, signal);
  }

  async prefetch(staged: StagedCommit, signal: AbortSignal): Promise<void> {
    const early = this.#judgeEarly(staged, signal).catch(leftForLater(signal));
    this.#early.set(staged, early);
    await early;
  }

  /** Runs the gates that judge the commit which would land. Its neighbours are left to the batch. */
  async judge(staged: StagedCommit, signal: AbortSignal): Promise<Judgment> {
    const early = await this.#early.get(staged);
    const stands = early && "verification" in early && this.#isOnGreen(staged);
    return stands ? early : this.#throughGates(staged, signal);
  }

  /**
   * Starts a queued commit's checks. If they pass and the landing has to wait for proof, the gates
   * begin at once, so that their experiments need not wait for the candidates ahead. A failure is left
   * for the commit's turn, since what it means depends on how the plan-wide checks did on the parent.
   */
  async #judgeEarly(staged: StagedCommit, signal: AbortSignal): Promise<Judgment | undefined> {
    const { tools } = this;
    const byGate = this.#checksByGate(staged);
    const asked = [...byGate.values()].flat();
    const runs = asked.map((check) => tools.checks.sample(staged.commit, check, signal));
    for (const gate of byGate.keys())
      gate.prefetch?.(tools, staged, signal).catch(leftForLater(signal));
    if (staged.candidate.proofPolicy === "afterwards") {
      Promise.all(runs).catch(leftForLater(signal));
      return undefined;
    }
    const allPass = (await Promise.all(runs)).every(({ passed }) => passed);
    return allPass && this.#isOnGreen(staged) ? this.#throughGates(staged, signal) : undefined;
  }

  /** Whether no plan-wide check is known to fail on the commit's parent. */
  #isOnGreen({ parent }: StagedCommit): boolean {
    return this.tools.suite.stateAt(parent).red.length === 0;
  }

  async #throughGates(staged: StagedCommit, signal: AbortSignal): Promise<Judgment> {
    const { tools } = this;
    const { candidate, commit, parent, changes, dropped, resolved } = staged;
    const byGate = await Promise.all(
      [...this.#checksByGate(staged)].map(async ([gate, checks]) => ({
        gate,
        outcomes: await Promise.all(checks.map((check) => this.#run(staged, check, signal))),
      })),
    );
    const allOutcomes = byGate.flatMap(({ outcomes }) => outcomes);
    const results = allOutcomes.map(resultOf);

    const evidence = { ...candidate.evidence };
    evidence.doubts &&= await withMergedLines(tools.repository, staged, evidence.doubts);
    for (const { gate, outcomes } of byGate) {
      const input = { tools, candidate, staged, outcomes, allOutcomes, evidence, signal };
      const verdict = await gate.judge(input);
      if ("refusal" in verdict)
        return { refusal: { ...completeRefusal(verdict.refusal, staged), results } };
      if ("postponed" in verdict) return verdict;
      addEvidence(evidence, verdict.passed);

      // The receipt in the commit's message must name every check that is known to fail. Changing
      // the message makes another commit, which has to be verified from the start.
      const unlisted = (evidence.red ?? []).filter((id) => !staged.red.includes(id));
      if (commit !== parent && unlisted.length > 0) {
        const again = await stage(tools, candidate, parent, [...staged.red, ...unlisted], signal);
        return "refusal" in again ? again : this.#throughGates(again, signal);
      }
    }

    const files = few(
      changes.map(({ path }) => path),
      MAX_RECORDED_FILES,
    );
    const { title } = candidate.step;
    return {
      verification: {
        ...{ grade: "judgment", edits: [], red: [], owedTests: [] },
        ...evidence,
        ...{ commit, parent, title, files, dropped, results },
        ...(resolved.length > 0 && { resolved }),
      },
    };
  }

  newBatch(): Batch {
    return new Batch(this.tools.planChecks);
  }

  prefetchBatch(batch: Batch, signal: AbortSignal): void {
    prefetchNeighbours(this.tools.checks, batch, signal).catch(leftForLater(signal));
  }

  async judgeBatch(
    batch: Batch,
    suspected: Set<string>,
    signal: AbortSignal,
  ): Promise<BatchVerdict> {
    const found = await checkNeighbours(this.tools.checks, batch, suspected, signal);
    const results = found.outcomes.map(resultOf);
    const [first, ...others] = found.broken;
    if (!first) return { results };
    const why = ". It belongs to a step that landed meanwhile, and passed before this one";
    const checks = found.broken.map(({ check }) => checkId(check));
    const refusal = completeRefusal(refusalForAll(first, others, why), batch.last);
    return { results, breakage: { checks, breakers: found.breakers, refusal } };
  }

  /** A check that several gates ask for runs once, and belongs to the first of them. */
  #checksByGate(staged: StagedCommit): Map<CommitGate, Check[]> {
    const byGate = new Map<CommitGate, Check[]>();
    for (const gate of this.#gates.filter((gate) => gate.judges === "commit")) {
      const asked = gate.checks?.(this.tools, staged) ?? [];
      byGate.set(gate, distinct(asked, [...byGate.values()].flat()));
    }
    return byGate;
  }

  /** A check that is known to fail is not worth running a second time to confirm that. */
  #run({ commit, red }: StagedCommit, check: Check, signal: AbortSignal): Promise<CheckOutcome> {
    const { checks } = this.tools;
    return red.includes(checkId(check))
      ? checks.sample(commit, check, signal)
      : checks.confirm(commit, check, signal);
  }
}

/** Whoever needs the prefetched runs asks for them again, and meets any error then. */
const leftForLater = (signal: AbortSignal) => (error: unknown) => {
  if (!signal.aborted) ignoring("prefetching checks")(error);
  return undefined;
};

/** Doubts add up over the gates. For any other field, the later gate's finding stands. */
function addEvidence(evidence: Evidence, found: Evidence): void {
  const doubts = [...(evidence.doubts ?? []), ...(found.doubts ?? [])];
  Object.assign(evidence, found, doubts.length > 0 && { doubts });
}

/** Adds what was left out of the commit, and a signature by which a repeated attempt is noticed. */
function completeRefusal(refusal: Refusal, { changes, dropped }: StagedCommit): Refusal {
  const leftOut = ` Its edits to ${dropped.join(" and ")} were left out, as the step has no \`step-edits:\` for them.`;
  return {
    ...refusal,
    reason: refusal.reason + (dropped.length > 0 ? leftOut : ""),
    signature: sha256(JSON.stringify([changes, refusal.reason])),
  };
}
