// Which models answered in a run, and whether they are the ones that were asked for.
import { few } from "../text/clip.ts";
import type { Attempt, RunState } from "./state.ts";

/** The aliases that name a family of models. Any other leaves the choice to the CLI. */
const FAMILIES = /^(opus|sonnet|haiku|(gemini-)?(pro|flash|flash-lite))$/;

/**
 * Whether `answered` may be the model that `requested` names. Providers add prefixes and dates to
 * a model's name, and an alias such as `sonnet` stands for any version.
 */
export function isRequestedModel(requested: string, answered: string): boolean {
  // The name of a Bedrock profile does not say which model is behind it.
  if (requested.startsWith("arn:")) return true;
  const [wanted, got] = [plainName(requested), plainName(answered)];
  if (FAMILIES.test(wanted)) return got.includes(wanted.replace("gemini-", ""));
  if (!/\d/.test(wanted) || wanted.startsWith("auto-")) return true;
  return wanted === got;
}

function plainName(model: string): string {
  return model
    .toLowerCase()
    .replace(/\[.*/, "")
    .replace(/\/(none|minimal|low|medium|x?high|max)$/, "")
    .replace(/^.*(\/|anthropic\.)/, "")
    .replace(/([-@](\d{8}|\d{4}-\d\d-\d\d|latest|preview|00\d)|-v\d+[:@]|-v1$).*/, "")
    .replaceAll(".", "-")
    .replace(/-0$/, "");
}

/** The models that answered in these attempts, in the order of their first answers. */
export function modelsOf(attempts: Attempt[]): string[] {
  return [...new Set(attempts.flatMap(({ models }) => models?.answered ?? []))];
}

/** One warning for each model that answered in place of another, with the steps concerned. */
export function modelWarnings({ attempts }: RunState): string[] {
  const stepsBySwap = new Map<string, Set<string>>();
  for (const { step, agent, models } of attempts) {
    if (!models?.requested) continue;
    const { requested, answered } = models;
    for (const model of answered.filter((name) => !isRequestedModel(requested, name))) {
      const swap = `${agent} was asked for the model ${requested}, but ${model} answered`;
      stepsBySwap.set(swap, (stepsBySwap.get(swap) ?? new Set()).add(step));
    }
  }
  return [...stepsBySwap].map(([swap, steps]) => `${swap} in ${few([...steps]).join(", ")}.`);
}
