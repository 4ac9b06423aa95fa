// The key bindings that act on a run. `RunService` decides whether an action is allowed; a step's
// state only decides which hints are shown.

import type { RunService } from "../../actions/run-service.ts";
import type { Steering } from "../../actions/steer.ts";
import { UserError } from "../../errors.ts";
import type { Waiting } from "../../queries/inbox.ts";
import type { StepStatus } from "../../rules/status.ts";
import { retryWarning } from "../../rules/wording.ts";
import { diffLines, label, linesOf, quotation } from "./format.ts";
import type { AppShell, Binding, DialogRequest } from "./screen.ts";

/** What a screen needs in order to show and steer one run. */
export interface RunControls {
  shell: AppShell;
  runService: RunService;
  run: string;
}

const HINTS: Record<Waiting["kind"], string> = {
  question: "answer",
  approval: "approve",
  "test-edit": "review",
  unproved: "review",
};

async function steer(runService: RunService, run: string, steering: Steering): Promise<string> {
  const { says, resume } = await runService.steer(run, steering);
  return resume ? `${says} To carry on, in ${resume.root}: ${resume.command}` : says;
}

/**
 * Returns a function that sends an act with the version that was `shown` when its dialog opened. A
 * refusal tells the person to look again, so a second try is for the version of that moment.
 */
function sender({ runService, run }: RunControls, shown: string) {
  let version = shown;
  return (steering: Steering) =>
    steer(runService, run, { ...steering, version }).catch((error) => {
      const { step } = steering;
      ({ version } = step === undefined ? runService.run(run) : runService.step(run, step));
      throw error;
    });
}

export function stepBindings(
  controls: RunControls,
  step: StepStatus & { version: string },
  waiting: Waiting | undefined,
): Binding[] {
  const { shell } = controls;
  const { id, state } = step;
  const send = sender(controls, step.version);
  const warning = retryWarning(step);
  const ask =
    (
      verb: string,
      wants: DialogRequest["wants"],
      effect: string,
      steering: (text: string) => Steering,
    ) =>
    () =>
      shell.ask({
        title: `${verb.charAt(0).toUpperCase()}${verb.slice(1)} ${label(id)}: ${label(step.title)}`,
        body: [effect],
        wants,
        verb,
        submit: (text) => send(steering(text)),
      });
  const retry = { act: "retry", step: id } as const;
  const hasStopped = state === "failed" || state === "canceled";
  const isOpen = !hasStopped && state !== "completed" && state !== "skipped";
  return [
    {
      keys: ["a"],
      hint: waiting && HINTS[waiting.kind],
      run: () => respond(controls, id, waiting),
    },
    {
      keys: ["r"],
      hint: hasStopped && "retry",
      run: warning
        ? ask("retry", "yes", label(warning), () => retry)
        : async () => shell.tell(await send(retry)),
    },
    {
      keys: ["t"],
      hint: "correct",
      run: ask(
        "correct",
        "text",
        "What should its agent know? No work begun without it will land.",
        (text) => ({
          act: "tell",
          step: id,
          text,
        }),
      ),
    },
    {
      keys: ["c"],
      run: ask(
        "correct",
        "text",
        "What should its agent know? It starts again from its edits so far.",
        (text) => ({ act: "tell", step: id, text, keep: true }),
      ),
    },
    {
      keys: ["R"],
      hint: (waiting?.kind === "test-edit" || waiting?.kind === "unproved") && "reject",
      run: ask(
        "reject",
        "text",
        "Why? A landed step is reopened, and any other fails.",
        (text) => ({
          act: "reject",
          step: id,
          text,
        }),
      ),
    },
    {
      keys: ["s"],
      hint: hasStopped && "skip",
      run: ask("skip", "yes", "The steps after it go on without it.", () => ({
        act: "skip",
        step: id,
      })),
    },
    {
      keys: ["x"],
      hint: isOpen && "cancel",
      run: ask("cancel", "yes", "Its agent is stopped, and its work will not land.", () => ({
        act: "cancel",
        step: id,
      })),
    },
  ];
}

export function runBindings(controls: RunControls, version: string): Binding[] {
  const { shell } = controls;
  const send = sender(controls, version);
  const tellAll: DialogRequest = {
    title: "Correct every step that has not landed",
    body: ["What should the agents know? No work begun without it will land."],
    wants: "text",
    verb: "correct",
    submit: (text) => send({ act: "tell", text }),
  };
  const tellAllAndKeep: DialogRequest = {
    ...tellAll,
    body: ["What should the agents know? They start again from their edits so far."],
    submit: (text) => send({ act: "tell", text, keep: true }),
  };
  const cancelAll: DialogRequest = {
    title: "Cancel the whole run",
    body: ["Every agent is stopped, and nothing more will land. What has landed stays."],
    wants: "yes",
    verb: "cancel the run",
    submit: () => send({ act: "cancel" }),
  };
  return [
    { keys: ["T"], run: () => shell.ask(tellAll) },
    { keys: ["C"], run: () => shell.ask(tellAllAndKeep) },
    { keys: ["X"], run: () => shell.ask(cancelAll) },
  ];
}

async function respond(
  { shell, runService, run }: RunControls,
  step: string,
  waiting: Waiting | undefined,
): Promise<void> {
  if (!waiting) throw new UserError(`${step} does not wait for you.`);
  const { paint } = shell;
  const about = `${label(step)}: ${label(waiting.title)}`;
  if (waiting.kind === "question")
    return shell.ask({
      title: `Answer ${about}`,
      body: quotation(paint, waiting.text),
      wants: "text",
      verb: "send",
      submit: (text) =>
        steer(runService, run, { act: "answer", step, question: waiting.question, text }),
    });
  const submit = () => steer(runService, run, { act: "approve", key: waiting.key });
  if (waiting.kind === "approval") {
    const body = ["This step starts only once you approve it.", ...quotation(paint, waiting.text)];
    return shell.ask({ title: `Approve ${about}`, body, wants: "yes", verb: "approve", submit });
  }
  const diff = await runService.reviewDiff(run, waiting.key, { full: false });
  if (diff.omittedBytes > 0)
    throw new UserError("This edit is too large to show here; see it with `proctor review`.");
  const more = paint("dim", "The step's Diff tab, or `proctor review --full`, shows every line.");
  const body = [...linesOf(waiting.text), "", ...diffLines(paint, diff), more];
  const what = waiting.kind === "unproved" ? "Work that lacks proof" : "Test edit";
  const title = `${what}, ${waiting.landed ? "landed" : "held"}, in ${about}`;
  shell.ask({ title, body, wants: "yes", verb: "approve", submit });
}
