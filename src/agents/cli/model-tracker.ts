import { MAX_MODEL_CHARS, MAX_MODELS, type Models } from "../../rules/claims.ts";
import { isRequestedModel } from "../../rules/models.ts";
import { oneLine } from "../../text/clip.ts";
import { printable } from "../../text/printable.ts";

/** Collects what one run of a CLI says about its own models. Those of subagents are left out. */
export class ModelTracker {
  #requested: string | undefined;
  readonly #answered = new Set<string>();

  constructor(requested: string | undefined) {
    this.#requested = requested && cleaned(requested);
  }

  /** Undefined if the CLI never said which model answered. */
  get result(): Models | undefined {
    if (this.#answered.size === 0) return undefined;
    return { requested: this.#requested, answered: [...this.#answered] };
  }

  /** Notes the model that the CLI set out to use, which spells out an alias or its own default. */
  selected(model: string): void {
    if (model && (!this.#requested || isRequestedModel(this.#requested, model)))
      this.#requested = cleaned(model);
  }

  answeredBy(model: string): void {
    if (model && this.#answered.size < MAX_MODELS) this.#answered.add(cleaned(model));
  }

  /**
   * Picks the model from a run's closing totals, if no message has named it. Totals also count the
   * models of subagents and side requests, so the requested model is preferred to the busiest.
   */
  totals(tokensByModel: [model: string, tokens: number][]): void {
    if (this.#answered.size > 0) return;
    const used = tokensByModel
      .filter(([, tokens]) => tokens > 0)
      .sort((a, b) => b[1] - a[1])
      .map(([model]) => model);
    const wanted = this.#requested;
    this.answeredBy(
      used.find((model) => wanted && isRequestedModel(wanted, model)) ?? used[0] ?? "",
    );
  }
}

function cleaned(model: string): string {
  return oneLine(printable(model.slice(0, MAX_MODEL_CHARS)), MAX_MODEL_CHARS);
}
