// Formats an A2A peer's replies for the terminal. The peer's text either stays on its label's line
// or is indented, so that it cannot imitate a label.
import {
  type AgentCard,
  type Artifact,
  type Part,
  type StreamResponse,
  type TaskStatus,
  taskStateToJSON,
} from "@a2a-js/sdk";
import { count, oneLine } from "../text/clip.ts";
import { printable } from "../text/printable.ts";

const heading = (text: string) => oneLine(printable(text));
const indented = (text: string) => printable(text).trimEnd().replace(/^/gm, "  ");

export function describeEvent({ payload }: StreamResponse): string {
  return linesOf(payload).join("\n");
}

function linesOf(payload: StreamResponse["payload"]): string[] {
  switch (payload?.$case) {
    case "task":
      return [
        ...statusLines(payload.value.id, payload.value.status),
        ...payload.value.artifacts.flatMap(artifactLines),
      ];
    case "statusUpdate":
      return statusLines(payload.value.taskId, payload.value.status);
    case "artifactUpdate":
      return payload.value.artifact ? artifactLines(payload.value.artifact) : [];
    default:
      return ["message", ...partLines(payload?.value.parts)];
  }
}

function statusLines(taskId: string, status: TaskStatus | undefined): string[] {
  const state = taskStateToJSON(status?.state ?? 0)
    .replace("TASK_STATE_", "")
    .replace("_", "-")
    .toLowerCase();
  return [`task ${heading(taskId)}: ${state}`, ...partLines(status?.message?.parts)];
}

function artifactLines({ name, artifactId, parts }: Artifact): string[] {
  return [`artifact ${heading(name || artifactId)}`, ...partLines(parts)];
}

function partLines(parts: Part[] = []): string[] {
  return parts.map(({ content, filename, mediaType }) => {
    if (content?.$case === "text" || content?.$case === "url") return indented(content.value);
    if (content?.$case !== "raw") return indented(JSON.stringify(content?.value ?? null));
    return indented(
      `(${[filename, mediaType, count(content.value.length, "byte")].filter(Boolean).join(", ")})`,
    );
  });
}

export function describeCard(card: AgentCard): string {
  const row = (label: string, text: string) => `${label.padEnd(10)}${heading(text)}`;
  return [
    row("agent", `${card.name} ${card.version ?? ""}`),
    ...(card.description ? [indented(card.description)] : []),
    ...card.supportedInterfaces.map((way) =>
      row("endpoint", `${way.url} (${way.protocolBinding} ${way.protocolVersion})`),
    ),
    row("streams", card.capabilities?.streaming ? "yes" : "no"),
    row("security", Object.keys(card.securitySchemes).join(", ") || "none stated"),
    ...card.skills.map((skill) =>
      row("skill", [skill.name, skill.description].filter(Boolean).join(": ")),
    ),
  ].join("\n");
}
