import { expect } from "vitest";
import { isRequestedModel } from "../../src/rules/models.ts";
import { test } from "../support/project.ts";
import { scripted } from "./acp-support.ts";
import { prints, standIn, work } from "./job.ts";

test.for([
  ["sonnet", "claude-sonnet-4-5-20250929", true],
  ["opus[1m]", "claude-opus-5-6", true],
  ["opusplan", "claude-sonnet-4-5", true],
  ["auto-gemini-3", "gemini-3-flash-preview", true],
  ["claude-opus-4-0", "claude-opus-4-20250514", true],
  ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5-20250929", true],
  ["anthropic/claude-sonnet-4.5", "claude-sonnet-4-5@20250929", true],
  ["gpt-5", "gpt-5-2025-08-07", true],
  ["opus", "claude-sonnet-4-5", false],
  ["claude-opus-5", "claude-opus-5-5", false],
  ["claude-opus-5-6", "claude-opus-5", false],
  ["gpt-5", "gpt-5-mini", false],
  ["gemini-2.5-pro", "gemini-2.5-flash", false],
])("asking for %s and getting %s is a match: %s", ([requested, answered, matches]) => {
  expect(isRequestedModel(requested, answered)).toBe(matches);
});

const says = (model, more) => ({ type: "assistant", message: { model, content: [] }, ...more });
const geminiTotals = (models) => ({ type: "result", status: "success", stats: { models } });

test.for([
  [
    "claude",
    { model: "opus" },
    [
      { type: "system", subtype: "init", model: "claude-opus-2" },
      says("claude-opus-2"),
      says("claude-haiku-1", { parent_tool_use_id: "t1" }),
      says("<synthetic>"),
      says("claude-opus-1"),
    ],
    { requested: "claude-opus-2", answered: ["claude-opus-2", "claude-opus-1"] },
  ],
  [
    "gemini",
    { args: ["-m", "big-2"] },
    [geminiTotals({ "small-2": { output_tokens: 90 }, "big-2": { output_tokens: 5 } })],
    { requested: "big-2", answered: ["big-2"] },
  ],
  [
    "gemini",
    { model: "big-2" },
    [geminiTotals({ "big-2": { output_tokens: 0 }, "small-2": { output_tokens: 9 } })],
    { requested: "big-2", answered: ["small-2"] },
  ],
  [
    "codex",
    {},
    [
      {
        type: "item.completed",
        item: { type: "error", message: "model rerouted: b-2 -> s-1 (X)" },
      },
    ],
    { requested: "b-2", answered: ["s-1"] },
  ],
  ["opencode", { model: "big-2" }, [{ type: "text", part: { text: "Done." } }], undefined],
])("%s with %j names its own models", async ([kind, settings, events, models], { project }) => {
  const agent = standIn(project, kind, events.map(prints), settings);
  expect((await work(project, agent)).models).toEqual(models);
});

test("an ACP agent names the model that its session is set to", async ({ project }) => {
  const opened = { configOptions: [{ id: "model", currentValue: "big-2" }] };
  const { models } = await work(project, scripted(project, [], { opened }));
  expect(models).toEqual({ requested: "big-2", answered: ["big-2"] });
});
