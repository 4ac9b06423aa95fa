// Validates what an A2A message asks for. A message cannot choose an agent, a flag or a path.
import { UserError } from "../../errors.ts";
import { DIALECT_NAMES, type DialectName } from "../../plan/dialects/names.ts";
import { parsePlan } from "../../plan/read.ts";
import { few, oneLine } from "../../text/clip.ts";
import type { Launcher, ServedRepository } from "./launcher.ts";
import type { OpenQuestion } from "./snapshot.ts";

/** The content of an A2A message. An id that was not given is an empty string. */
export interface TaskMessage {
  messageId: string;
  taskId: string;
  contextId: string;
  texts: string[];
  options: Record<string, unknown>;
}

export interface PlanRequest {
  project: ServedRepository;
  text: string;
  /** The plan's name, made safe for use in a file name and a branch name. */
  name: string;
  dialect: DialectName | undefined;
}

/** Throws a `UserError` that says why the plan cannot be run. */
export function readPlanRequest({ texts, options }: TaskMessage, launcher: Launcher): PlanRequest {
  const given = optionsAmong(options, ["repository", "name", "dialect"]);
  const project = launcher.projectNamed(given.repository);
  const [text] = texts;
  if (text === undefined || texts.length > 1)
    throw new UserError("Send the plan as exactly one text or file part.");
  const dialect = DIALECT_NAMES.find((known) => known === given.dialect);
  if (given.dialect !== undefined && !dialect)
    throw new UserError(`The dialect must be one of ${DIALECT_NAMES.join(", ")}.`);
  parsePlan(text, { dialect });
  const words = (given.name ?? "").slice(0, 48).match(/[\p{L}\p{N}\p{M}]+/gu);
  return { project, text, name: words?.join("-").toLowerCase() ?? "plan", dialect };
}

/** The question that a message answers. Throws a `UserError` if that is in doubt. */
export function questionMeant({ options }: TaskMessage, open: OpenQuestion[]): OpenQuestion {
  const { step, question } = optionsAmong(options, ["step", "question"]);
  const [meant, rival] = open.filter(
    ({ step: asker, id }) => (step ?? asker) === asker && (question ?? id) === id,
  );
  if (meant && !rival) return meant;
  const cause = meant ? "Several steps ask" : "That question is not open";
  const steps = open.map(({ step }) => step);
  throw new UserError(
    `${cause}; set "step" in the metadata to one of: ${few(steps, 20).join(", ")}.`,
  );
}

function optionsAmong<Key extends string>(
  options: TaskMessage["options"],
  keys: Key[],
): Partial<Record<Key, string>> {
  for (const [key, value] of Object.entries(options)) {
    if (!keys.includes(key as Key))
      throw new UserError(
        `A message cannot set "${oneLine(key, 50)}"; it may set only ${keys.join(", ")}.`,
      );
    if (typeof value !== "string") throw new UserError(`The ${key} must be a string.`);
  }
  return options as Partial<Record<Key, string>>;
}
