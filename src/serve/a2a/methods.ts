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
import type { Board } from "../tasks/board.ts";
import type { Desk } from "../tasks/desk.ts";
import { hasEnded, type Standing } from "../tasks/standing.ts";
import { Feed } from "./feed.ts";
import { changes, eventsBetween } from "./follow.ts";
import { readSending, validHistoryLength } from "./letter.ts";
import { pageOf } from "./listing.ts";
import { taskJson } from "./wire.ts";

/** `admitFollower` throws if too many wait already. Its signal says that the caller has gone. */
export function taskMethods(board: Board, desk: Desk, admitFollower: () => AbortSignal): Methods {
  const show = (
    task: ServedTask,
    standing: Standing,
    historyLength?: number,
    withArtifacts?: boolean,
  ) => {
    const history =
      historyLength === 0 ? [] : board.history(task).slice(-(historyLength ?? Infinity));
    return taskJson(task, standing, history, withArtifacts);
  };
  const look = (id: string) => {
    const task = board.task(id);
    return [task, board.standing(task)] as const;
  };

  async function* outcome(
    task: ServedTask,
    from: Standing,
    gone: AbortSignal,
    historyLength?: number,
  ) {
    let last = from;
    for await (last of changes(board, task.id, from, gone));
    if (!gone.aborted) yield { task: show(task, last, historyLength) };
  }

  async function* events(
    first: object,
    task: ServedTask,
    from: Standing,
    gone: AbortSignal | null,
  ) {
    yield { task: first };
    let known = from;
    for await (const now of gone ? changes(board, task.id, from, gone) : []) {
      yield* eventsBetween(task, known, now);
      known = now;
    }
  }

  return {
    async SendMessage(params) {
      const { letter, returnImmediately, historyLength } = readSending(params);
      // Before anything starts, so that a caller who is turned away has started nothing.
      const gone = returnImmediately ? null : admitFollower();
      const [task, standing] = look(await desk.receive(letter));
      if (gone && standing.state === "working")
        return Feed.ofOneReply(outcome(task, standing, gone, historyLength));
      return { task: show(task, standing, historyLength) };
    },
    async SendStreamingMessage(params) {
      const { letter, historyLength } = readSending(params);
      const gone = admitFollower();
      const [task, standing] = look(await desk.receive(letter));
      const first = show(task, standing, historyLength);
      return Feed.ofEvents(
        events(first, task, standing, standing.state === "working" ? gone : null),
      );
    },
    SubscribeToTask(params) {
      const [task, standing] = look(decode(SubscribeToTaskRequest, params).id);
      if (hasEnded(standing))
        throw new UnsupportedOperationError(
          `The task has ended as ${standing.state}; use GetTask.`,
        );
      return Feed.ofEvents(events(show(task, standing), task, standing, admitFollower()));
    },
    GetTask(params) {
      const { id, historyLength } = decode(GetTaskRequest, params);
      const length = validHistoryLength(historyLength);
      return show(...look(id), length);
    },
    ListTasks(params) {
      const request = decode(ListTasksRequest, params);
      const length = validHistoryLength(request.historyLength) ?? 0;
      const { ids, ...page } = pageOf(board.headings(), request);
      return {
        tasks: ids.map((id) => show(...look(id), length, request.includeArtifacts ?? false)),
        ...page,
      };
    },
    async CancelTask(params) {
      const { id } = decode(CancelTaskRequest, params);
      await desk.cancel(id);
      return show(...look(id));
    },
  };
}
