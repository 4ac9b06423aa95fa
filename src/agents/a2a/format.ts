// What proctor sends to a remote agent, and how it reads the answer. docs/integrating/remote-agents.md specifies both.
import { randomUUID } from "node:crypto";
import { Part, SendMessageRequest } from "@a2a-js/sdk";
import type { Report } from "../../rules/claims.ts";
import type { Job } from "../agent.ts";
import { parseReport, reportInMessage } from "../report.ts";
import { badAnswer } from "./failures.ts";
import type { Parcel } from "./parcel.ts";
import { type Output, type RemoteTask, textOf } from "./task.ts";

const PATCH_TYPE = "text/x-diff";
const BUNDLE_TYPE = "application/x-git-bundle";

export interface Changes {
  form: "patch" | "bundle";
  bytes: Buffer;
}

const FORMS = new Map<string, Changes["form"]>([
  ["patch", "patch"],
  [PATCH_TYPE, "patch"],
  ["text/x-patch", "patch"],
  ["bundle", "bundle"],
  [BUNDLE_TYPE, "bundle"],
]);

export function requestFor(
  { prompt, env, readOnly }: Job,
  { bundle, ...whereabouts }: Parcel,
): SendMessageRequest {
  const data = {
    step: env.PROCTOR_STEP,
    attempt: Number(env.PROCTOR_ATTEMPT),
    readOnly,
    ...whereabouts,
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
    // The history would bring the bundle back with every reply.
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
export function changesIn(task: RemoteTask): Changes | null {
  const inMessage = task.said.map((part) => ({ name: "", parts: [part] }));
  const [offer, ...others] = [...task.artifacts, ...inMessage].flatMap((output) => {
    const form = formOf(output);
    return form ? { form, parts: output.parts } : [];
  });
  if (!offer) return null;
  if (others.length > 0) throw badAnswer("it holds more than one patch or bundle.");
  const chunks = offer.parts.map(({ content }) => {
    if (content?.$case === "raw") return content.value;
    if (content?.$case === "text") return Buffer.from(content.value);
    throw badAnswer(`its ${offer.form} must be given as text or bytes. A URL is never fetched.`);
  });
  const bytes = Buffer.concat(chunks);
  return bytes.length > 0 ? { form: offer.form, bytes } : null;
}

/** The text of the artifacts that are not the work itself. */
export function proseIn(task: RemoteTask): string[] {
  return task.artifacts.flatMap(
    (artifact) => (!formOf(artifact) && textOf(artifact.parts, "")) || [],
  );
}

export function reportIn(task: RemoteTask, redact: (text: string) => string): Report {
  const named = task.artifacts.filter(({ name }) => name === "report");
  const data = [...task.said, ...named.flatMap(({ parts }) => parts)].flatMap(({ content }) =>
    content?.$case === "data" ? [parseReport(redact(JSON.stringify(content.value ?? null)))] : [],
  );
  const inWords = reportInMessage(redact([...proseIn(task), wordsIn(task.said)].join("\n")));
  const isRead = ({ parts }: Output) =>
    parts.some(({ content }) => content?.$case === "data") ||
    textOf(parts, "").includes("proctor-report");
  const unread = named.every(isRead)
    ? {}
    : { unreadable: "is an artifact that holds no data part" };
  // Later parts win key by key, so that one about something else does not wipe out an objection.
  return Object.assign(unread, inWords, ...data);
}

/** What a message says, apart from any patch in it. */
export function wordsIn(parts: Part[]): string {
  return textOf(parts.filter((part) => !formOf({ name: "", parts: [part] })));
}

function formOf({ name, parts }: Output): Changes["form"] | undefined {
  const [mediaType = ""] = (parts[0]?.mediaType ?? "").split(";", 1);
  return FORMS.get(name) ?? FORMS.get(mediaType.trim().toLowerCase());
}
