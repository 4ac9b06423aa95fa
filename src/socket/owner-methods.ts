// What the run's owner can do through its socket.
import { CancelTaskRequest, GetTaskRequest, ListTasksRequest, Task } from "@a2a-js/sdk";
import { TaskNotCancelableError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import { decode, type Methods } from "../a2a/json-rpc.ts";
import { runTask, stepTask, taskPage } from "../a2a/tasks.ts";
import type { Fact } from "../rules/facts.ts";
import { recordOf } from "../rules/state.ts";
import { type RunStatus, runStatus } from "../rules/status.ts";
import { cancel, cancelAll } from "../rules/steering/decisions.ts";
import { stepState } from "../rules/step-state.ts";
import type { Journal } from "../store/journal.ts";
import type { SupervisedRun } from "./callers.ts";

const NO_SUCH_TASK = "The id must be the run's, or that of one of its steps.";

export function ownerMethods(run: SupervisedRun): Methods {
  const { journal } = run;
  return {
    GetTask: (params) => Task.toJSON(taskNamed(journal, decode(GetTaskRequest, params).id)),
    ListTasks(params) {
      const status = statusOf(journal);
      const tasks = status.steps.map((step) => stepTask(status.run, step));
      return taskPage(tasks, decode(ListTasksRequest, params));
    },
    CancelTask(params) {
      const { id } = decode(CancelTaskRequest, params);
      run.write(() => cancellation(journal, id));
      return Task.toJSON(taskNamed(journal, id));
    },
  };
}

function statusOf(journal: Journal): RunStatus {
  journal.refresh();
  const { state } = journal;
  // Report a cancel at once: nothing more can land, though the agents may take a moment to end.
  return runStatus(state, state.supervisor !== null && !state.canceled);
}

function taskNamed(journal: Journal, id: string): Task {
  const status = statusOf(journal);
  if (id === status.run) return runTask(status);
  const step = status.steps.find((step) => step.id === id);
  if (!step) throw new TaskNotFoundError(NO_SUCH_TASK);
  return stepTask(status.run, step);
}

/** In A2A a task that has ended cannot be canceled, and a second cancel does nothing. */
function cancellation(journal: Journal, id: string): Fact[] {
  const { state } = journal;
  if (id === state.id) {
    if (state.canceled) return [];
    if (!state.supervisor) throw new TaskNotCancelableError("The run has ended.");
    return cancelAll(state).facts;
  }
  const step = journal.step(id);
  if (!step) throw new TaskNotFoundError(NO_SUCH_TASK);
  const current = stepState(step, recordOf(state, id));
  if (current === "completed" || current === "failed" || current === "skipped")
    throw new TaskNotCancelableError(`The step has ended as ${current}.`);
  return current === "canceled" ? [] : cancel(state, step).facts;
}
