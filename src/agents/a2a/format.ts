// What proctor sends to a remote agent, and how it reads the answer.
// docs/integrating/remote-agents.md specifies both.
import { randomUUID } from "node:crypto";
import { Part, SendMessageRequest } from "@a2a-js/sdk";
import type { Report } from "../../rules/claims.ts";
import type { Job } from "../agent.ts";
import { parseReport, reportInMessage } from "../report.ts";
import { badAnswer } from "./failures.ts";
import type { StartBundle } from "./start-bundle.ts";
import { type RemoteTask, type TaskOutput, textOf } from "./task.ts";

const PATCH_TYPE = "text/x-diff";
const BUNDLE_TYPE = "application/x-git-bundle";

export interface RemoteChanges {
  form: "patch" | "bundle";
  bytes: Buffer;
}

const FORMS = new Map<string, RemoteChanges["form"]>([
  ["patch", "patch"],
  [PATCH_TYPE, "patch"],
  ["text/x-patch", "patch"],
  ["bundle", "bundle"],
  [BUNDLE_TYPE, "bundle"],
]);

export function requestFor(
  { prompt, env, readOnly }: Job,
  { bundle, ...commits }: StartBundle,
): SendMessageRequest {
  const data = {
    step: env.PROCTOR_STEP,
    attempt: Number(env.PROCTOR_ATTEMPT),
    readOnly,
    ...commits,
  };
  const request = SendMessageRequest.fromJSON({
    message: {
      messageId: randomUUID(),
      role: "ROLE_USER",
      parts: [
        { text: prompt, mediaType: "text/plain" },
        { data, mediaType: "application/json" },
      ],
    },
    // Ask for no history, or every reply would include the bundle that was sent.
    configuration: {
      historyLength: 0,
      acceptedOutputModes: ["text/plain", "application/json", PATCH_TYPE, BUNDLE_TYPE],
    },
  });
  const file = Part.fromJSON({ filename: "start.bundle", mediaType: BUNDLE_TYPE });
  request.message?.parts.push({ ...file, content: { $case: "raw", value: bundle } });
  return request;
}

/** The agent's one patch or bundle, put together from its chunks. */
export function changesIn(task: RemoteTask): RemoteChanges | null {
  const inMessage = task.statusParts.map((part) => ({ name: "", parts: [part] }));
  const [found, ...others] = [...task.artifacts, ...inMessage].flatMap((output) => {
    const form = formOf(output);
    return form ? { form, parts: output.parts } : [];
  });
  if (!found) return null;
  if (others.length > 0) throw badAnswer("it holds more than one patch or bundle.");
  const chunks = found.parts.map(({ content }) => {
    if (content?.$case === "raw") return content.value;
    if (content?.$case === "text") return Buffer.from(content.value);
    throw badAnswer(`its ${found.form} must be given as text or bytes. A URL is never fetched.`);
  });
  const bytes = Buffer.concat(chunks);
  return bytes.length > 0 ? { form: found.form, bytes } : null;
}

/** The text of every artifact that is not a patch or a bundle. */
export function artifactTexts(task: RemoteTask): string[] {
  return task.artifacts.flatMap(
    (artifact) => (!formOf(artifact) && textOf(artifact.parts, "")) || [],
  );
}

export function reportIn(task: RemoteTask, redact: (text: string) => string): Report {
  const named = task.artifacts.filter(({ name }) => name === "report");
  const data = [...task.statusParts, ...named.flatMap(({ parts }) => parts)].flatMap(
    ({ content }) =>
      content?.$case === "data" ? [parseReport(redact(JSON.stringify(content.value ?? null)))] : [],
  );
  const inText = reportInMessage(
    redact([...artifactTexts(task), messageText(task.statusParts)].join("\n")),
  );
  const isRead = ({ parts }: TaskOutput) =>
    parts.some(({ content }) => content?.$case === "data") ||
    textOf(parts, "").includes("proctor-report");
  const unread = named.every(isRead)
    ? {}
    : { unreadable: "is an artifact that holds no data part" };
  // Merge key by key, so that a later part about something else cannot erase "blocked".
  return Object.assign(unread, inText, ...data);
}

/** What a message says, apart from any patch in it. */
export function messageText(parts: Part[]): string {
  return textOf(parts.filter((part) => !formOf({ name: "", parts: [part] })));
}

function formOf({ name, parts }: TaskOutput): RemoteChanges["form"] | undefined {
  const [mediaType = ""] = (parts[0]?.mediaType ?? "").split(";", 1);
  return FORMS.get(name) ?? FORMS.get(mediaType.trim().toLowerCase());
}
