// Streams a task's changes to a caller. Nothing is queued, so a slow caller skips to the latest
// state.
import type { ServedTask } from "../../store/served.ts";
import { LIMITS } from "../limits.ts";
import type { TaskReader } from "../tasks/reader.ts";
import { hasEnded, type TaskSnapshot } from "../tasks/snapshot.ts";
import { artifactEvents, statusEvent, stepEvent } from "./wire.ts";

/**
 * Each new snapshot after `from`, up to one in which the task has ended or has come to need a
 * person.
 */
export async function* changes(
  taskReader: TaskReader,
  id: string,
  from: TaskSnapshot,
  signal: AbortSignal,
): AsyncGenerator<TaskSnapshot> {
  const deadline = Date.now() + LIMITS.followMs;
  for (let known = from; !hasEnded(known) && !signal.aborted && Date.now() < deadline; ) {
    const now = taskReader.snapshot(taskReader.task(id));
    if (now === known) {
      await taskReader.nextChange(signal, deadline);
      continue;
    }
    yield now;
    if (now.state === "input-required" && (known.state !== now.state || known.text !== now.text))
      return;
    known = now;
  }
}

/** The events that take a reader from one snapshot to the next. */
export function* eventsBetween(
  task: ServedTask,
  before: TaskSnapshot,
  now: TaskSnapshot,
): Generator<object> {
  const known = new Map(before.run?.steps.map((step) => [step.id, step]));
  const moved = (now.run?.steps ?? []).filter(({ id, state, attempts }) => {
    const was = known.get(id);
    return was?.state !== state || was.attempts !== attempts;
  });
  for (const step of moved) yield stepEvent(task, now, step);
  if (now.state !== "working") yield* artifactEvents(task, now);
  if (now.state !== "working" || before.state !== "working") yield statusEvent(task, now);
}
