// The commands by which a person steers a run.
import { runToSteer, type Steering, steer } from "../actions/steer.ts";
import { carryOnCommand } from "../context/suggested-commands.ts";
import { UserError } from "../errors.ts";
import { printable } from "../text/printable.ts";
import { inRunsRepository } from "./context.ts";

interface SteeringFlags {
  run?: string;
  step?: string;
  question?: string;
  all?: boolean;
  keep?: boolean;
}

export const answerCommand = (step: string, words: string[], { run, question }: SteeringFlags) =>
  steerAndPrint(run, { act: "answer", step, question, text: words.join(" ") });

export function approveCommand(step: string | undefined, { run, all }: SteeringFlags) {
  if (Boolean(step) === Boolean(all))
    throw new UserError("Name one step to approve, or give --all.");
  return steerAndPrint(run, { act: "approve", step: all ? undefined : step });
}

export const rejectCommand = (step: string, words: string[], { run }: SteeringFlags) =>
  steerAndPrint(run, { act: "reject", step, text: words.join(" ") });

export const tellCommand = (words: string[], { run, step, keep }: SteeringFlags) =>
  steerAndPrint(run, { act: "tell", step, keep, text: words.join(" ") });

export const cancelCommand = ({ run, step }: SteeringFlags) =>
  steerAndPrint(run, { act: "cancel", step });

export const retryCommand = (step: string, { run }: SteeringFlags) =>
  steerAndPrint(run, { act: "retry", step });

export const skipCommand = (step: string, { run }: SteeringFlags) =>
  steerAndPrint(run, { act: "skip", step });

function steerAndPrint(plan: string | undefined, steering: Steering): Promise<number> {
  return inRunsRepository(plan, async (context) => {
    const { says, hint, carryOn } = await steer(context, runToSteer(context, steering), steering);
    console.log(printable(hint ? `${says} ${hint}` : says));
    if (carryOn) console.log(printable(`To carry on: ${carryOnCommand(carryOn)}`));
    return 0;
  });
}
