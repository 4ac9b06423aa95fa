// The A2A methods that an agent can call with its attempt's token. None affects verification.
import { GetTaskRequest, ListTasksRequest, Message, SendMessageRequest, Task } from "@a2a-js/sdk";
import {
  ContentTypeNotSupportedError,
  RequestMalformedError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import { decode, isObject, type Methods } from "../a2a/json-rpc.ts";
import { stepTask, taskPage } from "../a2a/tasks.ts";
import { describeCheck } from "../plan/plan.ts";
import { isOpen, recordOf } from "../rules/state.ts";
import { stepState } from "../rules/step-state.ts";
import type { Journal } from "../store/journal.ts";
import { withoutTokens } from "../text/tokens.ts";
import type { AgentCaller, SupervisedRun } from "./callers.ts";

const MAX_MESSAGES = 100;
const MAX_ID_CHARS = 200;
const MAX_DEPTH = 32;

/** One message for any other task, so that an agent cannot learn which tasks exist. */
const OTHER_TASK_MESSAGE = "This token reaches only its own step.";

export function agentMethods(run: SupervisedRun, caller: AgentCaller): Methods {
  const { journal } = run;
  return {
    GetTask(params) {
      const { id, historyLength } = decode(GetTaskRequest, params);
      if (id !== caller.attempt.step) throw new TaskNotFoundError(OTHER_TASK_MESSAGE);
      const history = historyLength === 0 ? [] : [assignment(journal, caller)];
      return Task.toJSON({ ...ownTask(journal, caller), history });
    },
    ListTasks: (params) => taskPage([ownTask(journal, caller)], decode(ListTasksRequest, params)),
    SendMessage(params) {
      takeEvidence(run, caller, decode(SendMessageRequest, params).message);
      return { task: Task.toJSON(ownTask(journal, caller)) };
    },
  };
}

/** The agent's own step as a task. It shows as canceled once this attempt has been dropped. */
function ownTask(journal: Journal, { attempt }: AgentCaller): Task {
  journal.refresh();
  const { state } = journal;
  return stepTask(state.id, {
    id: attempt.step,
    attempt: attempt.number,
    state: isOpen(state, attempt)
      ? stepState({ done: false }, recordOf(state, attempt.step))
      : "canceled",
    reason: attempt.end?.as === "dropped" ? attempt.end.why : null,
  });
}

function assignment(journal: Journal, { attempt, prompt }: AgentCaller): Message {
  const { id: run, options } = journal.state;
  const step = journal.step(attempt.step);
  const data = {
    title: step?.title,
    text: step?.text,
    checks: step?.checks.map(describeCheck),
    planChecks: options?.checks,
    base: attempt.base,
  };
  return Message.fromJSON({
    messageId: `${run}-assignment-${attempt.serial}`,
    contextId: run,
    taskId: attempt.step,
    role: "ROLE_USER",
    parts: [
      { text: prompt, mediaType: "text/markdown" },
      { data, mediaType: "application/json" },
    ],
  });
}

function takeEvidence(run: SupervisedRun, caller: AgentCaller, message: Message | undefined): void {
  const { attempt, stored } = caller;
  if (!message?.messageId || message.messageId.length > MAX_ID_CHARS)
    throw new RequestMalformedError(
      `Send a message with a messageId of up to ${MAX_ID_CHARS} characters.`,
    );
  const { messageId, taskId, contextId } = message;
  if ((taskId && taskId !== attempt.step) || (contextId && contextId !== run.journal.state.id))
    throw new TaskNotFoundError(OTHER_TASK_MESSAGE);
  const data = evidenceIn(message);
  if (stored.has(messageId)) return;
  if (stored.size >= MAX_MESSAGES)
    throw new UnsupportedOperationError(`An attempt can send at most ${MAX_MESSAGES} messages.`);

  run.write((state) => {
    if (!isOpen(state, attempt) || attempt.returnedAt !== null)
      throw new UnsupportedOperationError("This attempt is over, so it takes no more evidence.");
    run.journal.logEvidence(attempt, run.secrets.mask(withoutTokens({ messageId, data })));
    return [];
  });
  stored.add(messageId);
  caller.onEvidence();
}

function evidenceIn({ parts }: Message): object {
  const content = parts.length === 1 ? parts[0]?.content : undefined;
  if (content?.$case !== "data" || !isObject(content.value))
    throw new ContentTypeNotSupportedError("Evidence is one data part, which holds a JSON object.");
  if (isDeeperThan(MAX_DEPTH, content.value))
    throw new RequestMalformedError(`The data is nested more than ${MAX_DEPTH} deep.`);
  return content.value;
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}
