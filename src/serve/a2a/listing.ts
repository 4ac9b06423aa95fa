import { type ListTasksRequest, taskStateToJSON } from "@a2a-js/sdk";
import { RequestMalformedError } from "@a2a-js/sdk/errors";
import { validListing } from "../../a2a/tasks.ts";
import type { TaskSummary } from "../tasks/reader.ts";
import { stateName } from "./wire.ts";

type SortKey = Pick<TaskSummary, "at" | "id">;

const latestFirst = (a: SortKey, b: SortKey) =>
  b.at - a.at || Number(a.id > b.id) - Number(a.id < b.id);

/** One page of the tasks that pass the filters, the latest to change first. */
export function pageOf(summaries: TaskSummary[], request: ListTasksRequest) {
  const { contextId, status, pageSize, pageToken, statusTimestampAfter } = validListing(request);
  const since = statusTimestampAfter ? timeOf(statusTimestampAfter) : -Infinity;
  const wanted = summaries
    .filter((task) => task.at >= since && (!contextId || task.contextId === contextId))
    .filter((task) => !status || stateName(task.state) === taskStateToJSON(status))
    .sort(latestFirst);

  // The page token holds a sort key, and not a task's id, since a task moves when it changes.
  const start = pageToken ? parsePageToken(pageToken) : null;
  const rest = start ? wanted.filter((task) => latestFirst(start, task) <= 0) : wanted;
  const next = rest[pageSize];
  return {
    ids: rest.slice(0, pageSize).map(({ id }) => id),
    nextPageToken: next ? `${next.at}.${next.id}` : "",
    pageSize,
    totalSize: wanted.length,
  };
}

function parsePageToken(token: string): SortKey {
  const [, at, id] = /^(\d{1,15})\.(\w+)$/.exec(token) ?? [];
  if (!id) throw new RequestMalformedError("The pageToken is not valid; list from the start.");
  return { at: Number(at), id };
}

function timeOf(text: string): number {
  const time = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/i.test(text)
    ? Date.parse(text)
    : Number.NaN;
  if (Number.isNaN(time))
    throw new RequestMalformedError("The statusTimestampAfter must be like 2026-01-31T09:00:00Z.");
  return time;
}
