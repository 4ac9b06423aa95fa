// Presents runs and steps as A2A tasks. The run's id is the `contextId`, and proctor's status is
// the metadata.
import { type ListTasksRequest, Message, Task, TaskState } from "@a2a-js/sdk";
import { RequestMalformedError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import type { RunStatus, StepStatus } from "../rules/status.ts";
import { TASK_STATES } from "../store/a2a-log.ts";

const RUN_STATES: Record<RunStatus["state"], TaskState> = {
  ...TASK_STATES,
  running: TaskState.TASK_STATE_WORKING,
  interrupted: TaskState.TASK_STATE_FAILED,
};

const PAGE_SIZE = { usual: 50, most: 100 };

export function runTask({ steps: _, ...run }: RunStatus): Task {
  return task(run.run, run.run, RUN_STATES[run.state], run.reason, run);
}

export function stepTask<Status extends Pick<StepStatus, "id" | "state" | "reason">>(
  run: string,
  step: Status,
): Task {
  return task(run, step.id, TASK_STATES[step.state], step.reason, step);
}

/** The JSON result of `ListTasks`, with the tasks in the order given and without their history. */
export function taskPage(tasks: Task[], request: ListTasksRequest): object {
  const { contextId, status, pageToken, pageSize } = validListing(request);
  if (request.statusTimestampAfter)
    throw new UnsupportedOperationError("Tasks cannot be filtered by time.");

  // The page token is a task's id, not an offset, so no task is missed when an earlier one changes
  // state.
  const start = pageToken ? tasks.findIndex(({ id }) => id === pageToken) : 0;
  if (start < 0)
    throw new RequestMalformedError("The pageToken is not valid; list from the start.");
  const wanted = (task: Task) =>
    (!contextId || task.contextId === contextId) && (!status || task.status?.state === status);
  const rest = tasks.slice(start).filter(wanted);
  // The SDK's codec leaves out empty fields, and this result must have all four.
  return {
    tasks: rest.slice(0, pageSize).map((task) => Task.toJSON({ ...task, history: [] })),
    nextPageToken: rest[pageSize]?.id ?? "",
    pageSize,
    totalSize: tasks.filter(wanted).length,
  };
}

export function validListing(request: ListTasksRequest): ListTasksRequest & { pageSize: number } {
  const { status, pageSize = PAGE_SIZE.usual } = request;
  if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > PAGE_SIZE.most)
    throw new RequestMalformedError(`The pageSize must be from 1 to ${PAGE_SIZE.most}.`);
  if (status === TaskState.UNRECOGNIZED)
    throw new RequestMalformedError("The status is not a task state.");
  return { ...request, pageSize };
}

function task(
  contextId: string,
  id: string,
  state: TaskState,
  reason: string | null,
  metadata: object,
): Task {
  const about = {
    messageId: `${contextId}-${id}-status`,
    contextId,
    taskId: id,
    role: "ROLE_AGENT",
  };
  const message = reason ? Message.fromJSON({ ...about, parts: [{ text: reason }] }) : undefined;
  return {
    id,
    contextId,
    status: { state, message, timestamp: undefined },
    artifacts: [],
    history: [],
    metadata,
  };
}
