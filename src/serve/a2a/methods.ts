// What the owner's token can do over A2A.
import {
  CancelTaskRequest,
  GetTaskRequest,
  ListTasksRequest,
  SubscribeToTaskRequest,
} from "@a2a-js/sdk";
import { UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { decode, type Methods } from "../../a2a/json-rpc.ts";
import type { ServedTask } from "../../store/served.ts";
import type { TaskReader } from "../tasks/reader.ts";
import type { TaskService } from "../tasks/service.ts";
import { hasEnded, type TaskSnapshot } from "../tasks/snapshot.ts";
import { changes, eventsBetween } from "./follow.ts";
import { pageOf } from "./listing.ts";
import { readSendRequest, validHistoryLength } from "./message.ts";
import { StreamedReply } from "./streamed-reply.ts";
import { taskJson } from "./wire.ts";

/**
 * The A2A methods on tasks. `admitFollower` reserves a place for a caller who waits, and throws if
 * there are too many. The signal that it returns aborts when that caller disconnects.
 */
export function taskMethods(
  taskReader: TaskReader,
  taskService: TaskService,
  admitFollower: () => AbortSignal,
): Methods {
  const show = (
    task: ServedTask,
    snapshot: TaskSnapshot,
    historyLength?: number,
    withArtifacts?: boolean,
  ) => {
    const history =
      historyLength === 0 ? [] : taskReader.history(task).slice(-(historyLength ?? Infinity));
    return taskJson(task, snapshot, history, withArtifacts);
  };
  const look = (id: string) => {
    const task = taskReader.task(id);
    return [task, taskReader.snapshot(task)] as const;
  };

  async function* outcome(
    task: ServedTask,
    from: TaskSnapshot,
    gone: AbortSignal,
    historyLength?: number,
  ) {
    let last = from;
    for await (last of changes(taskReader, task.id, from, gone));
    if (!gone.aborted) yield { task: show(task, last, historyLength) };
  }

  async function* events(
    first: object,
    task: ServedTask,
    from: TaskSnapshot,
    gone: AbortSignal | null,
  ) {
    yield { task: first };
    let known = from;
    for await (const now of gone ? changes(taskReader, task.id, from, gone) : []) {
      yield* eventsBetween(task, known, now);
      known = now;
    }
  }

  return {
    async SendMessage(params) {
      const { message, returnImmediately, historyLength } = readSendRequest(params);
      // Reserve the place first, so that a caller who is refused has started no run.
      const gone = returnImmediately ? null : admitFollower();
      const [task, snapshot] = look(await taskService.receive(message));
      if (gone && snapshot.state === "working")
        return StreamedReply.ofOneReply(outcome(task, snapshot, gone, historyLength));
      return { task: show(task, snapshot, historyLength) };
    },
    async SendStreamingMessage(params) {
      const { message, historyLength } = readSendRequest(params);
      const gone = admitFollower();
      const [task, snapshot] = look(await taskService.receive(message));
      const first = show(task, snapshot, historyLength);
      return StreamedReply.ofEvents(
        events(first, task, snapshot, snapshot.state === "working" ? gone : null),
      );
    },
    SubscribeToTask(params) {
      const [task, snapshot] = look(decode(SubscribeToTaskRequest, params).id);
      if (hasEnded(snapshot))
        throw new UnsupportedOperationError(
          `The task has ended as ${snapshot.state}; use GetTask.`,
        );
      return StreamedReply.ofEvents(events(show(task, snapshot), task, snapshot, admitFollower()));
    },
    GetTask(params) {
      const { id, historyLength } = decode(GetTaskRequest, params);
      const length = validHistoryLength(historyLength);
      return show(...look(id), length);
    },
    ListTasks(params) {
      const request = decode(ListTasksRequest, params);
      const length = validHistoryLength(request.historyLength) ?? 0;
      const { ids, ...page } = pageOf(taskReader.summaries(), request);
      return {
        tasks: ids.map((id) => show(...look(id), length, request.includeArtifacts ?? false)),
        ...page,
      };
    },
    async CancelTask(params) {
      const { id } = decode(CancelTaskRequest, params);
      await taskService.cancel(id);
      return show(...look(id));
    },
  };
}
