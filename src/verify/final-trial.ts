// Tries the final tip with every guarded file put back, which shows a weakening that only a later step profits from.
import { variantOf } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import { entriesAt } from "../git/trees.ts";
import { type Check, describeCheck } from "../plan/plan.ts";
import { asChecks, distinct } from "../rules/checks.ts";
import { dependingOn, editsAfterDependents, type Original, originalsOf, stopsATest } from "../rules/originals.ts";
import type { LandedEdit, RunState } from "../rules/state.ts";
import type { Entry } from "../rules/verification.ts";
import type { Checks } from "./checks.ts";
import { type Guards, names } from "./guards/guards.ts";

interface Tools {
  repository: Repository;
  checks: Checks;
  guards: Guards;
  commands(): string[];
}

interface FinalFindings {
  /** The checks that fail with everything put back. */
  failing: Check[];
  /** Edits that a check turns out to depend on. */
  raised: { check: string; edits: LandedEdit[] } | null;
  /** Edits that waited for review, and whose old tests pass and run again. */
  cleared: LandedEdit[];
}

const waits = (edit: LandedEdit) => edit.status === "review";

/** `passing` are the checks that pass on the tip as it is. */
export async function tryFinalTip(
  tools: Tools,
  { tip, edits }: Pick<RunState, "tip" | "edits">,
  passing: Check[],
  signal: AbortSignal,
): Promise<FinalFindings> {
  const attempt = async (edits: LandedEdit[], checks: Check[]) => {
    const found = await new FinalTrial(tools, tip, edits, signal).run(checks);
    for (const later of editsAfterDependents(edits)) {
      const { failing, raised, cleared } = await new FinalTrial(tools, tip, later, signal).run(checks);
      found.failing = distinct([...found.failing, ...failing]);
      found.raised ??= raised;
      found.cleared = found.cleared.filter((edit) => !later.includes(edit) || cleared.includes(edit));
    }
    return found;
  };
  const found = await attempt(edits, passing);
  // One step may extend a helper for the tests that a later one writes. That says nothing against the old tests.
  return found.raised?.edits.every(({ additive }) => additive)
    ? attempt(dependingOn(found.raised.edits, edits), found.failing)
    : found;
}

class FinalTrial {
  readonly #tools: Tools;
  readonly #tip: string;
  readonly #signal: AbortSignal;
  readonly #originals: Original[];
  readonly #dependents: string[];
  #onTip = new Map<string, Entry>();

  constructor(tools: Tools, tip: string, edits: LandedEdit[], signal: AbortSignal) {
    this.#tools = tools;
    this.#tip = tip;
    this.#signal = signal;
    ({ originals: this.#originals, dependents: this.#dependents } = originalsOf(edits));
  }

  async run(passing: Check[]): Promise<FinalFindings> {
    const originals = this.#originals;
    this.#onTip = await entriesAt(
      this.#tools.repository,
      this.#tip,
      originals.map(({ path }) => path),
    );
    const asked = passing.filter(
      (check) => check.kind === "command" && !this.#dependents.some((path) => names(check.command, path)),
    );
    const failing = await this.#failingWith(originals, asked);

    const unsuspected = originals.filter(({ edits }) => !edits.some(waits));
    const [check] = await this.#failingWith(unsuspected, failing);
    const culprits = check ? await this.#culprits(unsuspected, check) : [];
    const cleared: LandedEdit[] = [];
    for (const original of originals) {
      for (const edit of original.edits.filter(waits)) {
        if (await this.#isMended(edit, original, failing.length === 0)) cleared.push(edit);
      }
    }
    return {
      failing,
      raised: check ? { check: describeCheck(check), edits: culprits.flatMap(({ edits }) => edits) } : null,
      cleared,
    };
  }

  async #failingWith(originals: Original[], checks: Check[]): Promise<Check[]> {
    if (originals.length === 0 || checks.length === 0) return [];
    const files = new Map<string, Entry | null>();
    for (const original of originals) files.set(original.path, await this.#putBack(original));
    for (const path of this.#dependents) files.set(path, null);
    const measured = await this.#tools.checks.confirmAll(
      await variantOf(this.#tools.repository, this.#tip, files),
      checks,
      this.#signal,
    );
    return measured.filter(({ passed }) => !passed).map(({ check }) => check);
  }

  /** Undoes the edits one by one, so that a part which a file gained between two of them is as it first landed. */
  async #putBack({ path, edits }: Original): Promise<Entry | null> {
    const { guards, commands } = this.#tools;
    let after = this.#onTip.get(path) ?? null;
    for (const { before, landing } of [...edits].reverse()) {
      after = await guards.putBack(landing.parent, { path, before, after }, commands());
    }
    return after;
  }

  /** Narrows down by halves. `check` is known to fail with all of `originals` put back. */
  async #culprits(originals: Original[], check: Check): Promise<Original[]> {
    if (originals.length === 1) return originals;
    const found: Original[] = [];
    for (const half of [originals.slice(0, originals.length >> 1), originals.slice(originals.length >> 1)]) {
      if ((await this.#failingWith(half, [check])).length > 0) found.push(...(await this.#culprits(half, check)));
    }
    return found.length > 0 ? found : originals;
  }

  async #isMended(edit: LandedEdit, original: Original, allPass: boolean): Promise<boolean> {
    const { checks, guards, commands } = this.#tools;
    const [{ before, landing }] = original.edits;
    const now = this.#onTip.get(edit.path) ?? null;
    const isFile = edit.before !== null || edit.after !== null;
    if (isFile && now?.id === before?.id) return true;
    if (!allPass) return false;

    // The check that showed it may have been asked only once, and so not of the tip.
    const witnesses = distinct(asChecks(edit.findings.flatMap(({ check }) => check ?? [])));
    if ((await this.#failingWith(this.#originals, witnesses)).length > 0) return false;
    for (const { check, tests } of edit.findings) {
      if (!check || !tests) continue;
      const result = await checks.confirm(this.#tip, { kind: "command", command: check }, this.#signal);
      if (!tests.every((name) => result.tests?.get(name) === "passed")) return false;
    }
    return (
      !isFile ||
      !(await guards.findings(landing.parent, { path: edit.path, before, after: now }, commands())).some(stopsATest)
    );
  }
}
