// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { RequestError } from "@agentclientprotocol/sdk";
import { expect, onTestFinished, vi } from "vitest";
import { failureOfError, failureOfStop } from "../../src/agents/acp/failures.ts";
import { decidePermission } from "../../src/agents/acp/permissions.ts";
import { createAgent } from "../../src/agents/registry.ts";
import { agentSchema } from "../../src/config/schema.ts";
import { test, until } from "../support/project.ts";
import { edit, heard, scripted } from "./acp-support.ts";
import { fenced, SOON_STALLED, work } from "./job.ts";

const UNKNOWN = { tokens: null, costUsd: null };
const shell = (project, command, model) =>
  createAgent("mine", { kind: "acp", command, model }, project.env);

// For agents written in the shell, which starts far sooner than Node.
const sends = (message) => `echo '${JSON.stringify({ jsonrpc: "2.0", ...message })}'`;
const answers = (id, result) => sends({ id, result });
const refuses = (id, code, message) => sends({ id, error: { code, message } });
const GREETED = `read -r _; ${answers(0, { protocolVersion: 1 })}; read -r _`;
const PROMPTED = `${GREETED}; ${answers(1, { sessionId: "s" })}; read -r _`;

test("the policy allows work in the worktree, and only reading in a job that is to read", ({
  project,
}) => {
  const cwd = project.repo;
  fs.symlinkSync(project.notes, path.join(cwd, "out"));
  fs.symlinkSync(path.join(project.notes, "absent"), path.join(cwd, "broken"));
  fs.symlinkSync(cwd, path.join(project.dir, "alias"));
  const options = ["allow_once", "reject_once"].map((kind) => ({
    kind,
    name: kind,
    optionId: kind,
  }));
  const allowed = (scope) => (call) => {
    const [kind, ...paths] = call.split(" ");
    return (
      decidePermission({ kind, paths }, options, { cwd, ...scope }).outcome.optionId ===
      "allow_once"
    );
  };
  const always = ["read /etc/hosts", "search", "think", "edit draft.md"];
  const inSteps = [
    "execute /etc",
    "fetch",
    "other",
    "edit new/a",
    `delete ${project.dir}/alias/a`,
    "move a b/../c",
  ];
  const escapes = [
    "../a",
    `${cwd}-2/a`,
    "out/a",
    "out/../a",
    "new/../out/a",
    "broken",
    "~/a",
    "a\0b",
  ];
  const never = [
    "edit",
    "switch_mode",
    "move a /a",
    "other /a",
    "novel /a",
    ...escapes.map((file) => `edit ${file}`),
  ];
  const all = [...always, ...inSteps, ...never];

  expect(all.filter(allowed({ writable: [cwd], readOnly: false }))).toEqual([
    ...always,
    ...inSteps,
  ]);
  expect(all.filter(allowed({ writable: [path.join(cwd, "draft.md")], readOnly: true }))).toEqual(
    always,
  );
});

test("every request is answered, never for always, from all that is known of its call", async ({
  project,
}) => {
  const announce = (toolCallId, call) => ({
    update: { sessionUpdate: "tool_call", toolCallId, title: "t", ...call },
  });
  const agent = scripted(project, [
    { ask: edit("a.txt") },
    { ask: { ...edit("a.txt"), content: [{ type: "diff", path: "/elsewhere", newText: "" }] } },
    announce("command", { kind: "execute" }),
    { ask: { ...edit("/elsewhere"), toolCallId: "command", kind: "other" } },
    announce("write", edit("/elsewhere")),
    { ask: { toolCallId: "write" } },
    { ask: { kind: "execute", options: ["allow_always", "reject_once"] } },
    { ask: { kind: "execute", options: ["allow_always", "reject_always"] } },
    { ask: { kind: "execute", size: 5 * 2 ** 20 } },
    { request: ["fs/write_text_file", { path: "a.txt", content: "" }] },
    { request: ["_vendor/novelty"] },
  ]);
  const done = await work(project, agent);
  expect(heard(project).join(" ")).toBe(
    "allow_once reject_once allow_once reject_once reject_once cancelled -32602 -32601 -32601",
  );
  expect(String(done.output)).toContain("[Permission refused: /elsewhere is outside the worktree]");
  expect(done.failure).toBeNull();
});

test("the log reads well whatever is printed, and only the agent's last words are its report", async ({
  project,
}) => {
  const complaints = vi.spyOn(console, "error");
  onTestFinished(() => complaints.mockRestore());
  const call = (news) => ({
    update: { sessionUpdate: "tool_call_update", toolCallId: "1", ...news },
  });
  const thought = {
    update: { sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "Hm." } },
  };
  const agent = scripted(project, [
    { print: ["Error 429: usage limit reached"] },
    { print: ['{"jsonrpc":"2.0","id":77,"result":{}}'] },
    { print: ["x", 9_000_000] },
    { update: { sessionUpdate: "from_the_future" } },
    { say: fenced({ blocked: "Said too early." }) },
    call({ kind: "execute", title: "bash", status: "pending" }),
    call({ status: "in_progress", rawInput: { command: "ls -l" } }),
    call({ status: "completed", title: "Listed", rawOutput: "a.txt" }),
    thought,
    thought,
    { update: { sessionUpdate: "plan", entries: [{ content: "Sum up", status: "in_progress" }] } },
    { say: "All " },
    { say: "done.\n" },
    { subagentSays: fenced({ blocked: "Not mine to say." }) },
    { cost: [3, "EUR"] },
    { cost: [0, "USD"] },
    { stop: { stopReason: "end_turn", usage: { totalTokens: 0 } } },
  ]);
  const done = await work(project, agent);
  expect([done.failure, done.report, done.usage]).toEqual([
    null,
    { unreadable: expect.stringContaining("too early") },
    UNKNOWN,
  ]);
  expect(String(done.output)).toMatch(
    /^Error 429.*\n.*"id":77.*\n\[… a line of 9,000,000 bytes left out …\]\n/,
  );
  expect(String(done.output)).toContain("```\n> execute: ls -l\n  a.txt\nAll done.\n");
  expect(done.activities.slice(2)).toEqual(["execute: ls -l", "thinking", "Sum up", "All"]);
  expect(complaints).not.toHaveBeenCalled();
});

test.for([
  [[-32000, "Authentication required"], "bad-key"],
  [[401, "Nobody issued this."], "bad-key"],
  [[429, "Slow down."], "usage-limit"],
  [[-32603, "Internal error", { details: "You've hit your usage limit." }], "usage-limit"],
  [[-32603, "Internal error", "The model is overloaded."], "overloaded"],
  [[503, "Come back later."], "overloaded"],
  [[500, "x is not a function"], "crashed"],
  [[-32603, "Internal error", { output: "usage limit" }], "crashed"],
])("the error %j is %s", ([error, kind]) => {
  expect(failureOfError(new RequestError(...error)).kind).toBe(kind);
});

test.for([
  ["max_tokens", /limit of tokens/],
  ["max_turn_requests", /limit of requests/],
  ["refusal", /refused/],
  ["cancelled", /canceled its own turn/],
  ["constructor", /unknown reason "constructor"/],
])("the stop reason %s fails the attempt", ([reason, message]) => {
  expect(failureOfStop(reason)).toEqual({
    kind: "crashed",
    message: expect.stringMatching(message),
  });
});

test.for([
  [
    "wants a login",
    `${GREETED}; ${refuses(1, -32000, "Log in first.")}`,
    "bad-key",
    /Log in first/,
  ],
  ["is out of quota", `${PROMPTED}; ${refuses(2, 429, "Slow down.")}`, "usage-limit", /Slow down/],
  [
    "speaks another version",
    `read -r _; ${answers(0, { protocolVersion: 7 })}`,
    "crashed",
    /version 7 of ACP/,
  ],
  [
    "cannot change its model",
    `${PROMPTED}; ${refuses(2, -32601, "No.")}`,
    "crashed",
    /not use the model big/,
    "big",
  ],
  [
    "dies in its turn",
    `${PROMPTED}; echo Usage limit reached; exit 3`,
    "crashed",
    /status 3.*Usage limit/,
  ],
])(
  "an agent that %s fails with the cause",
  async ([, command, kind, message, model], { project }) => {
    const { failure } = await work(project, shell(project, command, model));
    expect(failure).toMatchObject({ kind, message: expect.stringMatching(message) });
  },
);

test("the model is chosen through the agent's own option, and an early stop keeps its usage", async ({
  project,
}) => {
  const steps = [{ stop: { stopReason: "refusal", usage: { totalTokens: 12 } } }];
  const opened = { configOptions: [{ id: "brain", category: "model" }] };
  const done = await work(project, scripted(project, steps, { model: "big", opened }));
  expect(heard(project)).toEqual(["brain=big"]);
  expect(done).toMatchObject({
    failure: { kind: "crashed" },
    usage: { tokens: 12, costUsd: null },
  });
});

test("a canceled agent is asked to stop first, is allowed nothing more, and can say what it spent", async ({
  project,
}) => {
  const stop = { stopReason: "cancelled", usage: { totalTokens: 12 } };
  const agent = scripted(project, [{ awaitCancel: true }, { ask: { kind: "execute" } }, { stop }]);
  const cancel = new AbortController();
  const working = work(project, agent, { signal: cancel.signal });
  await until(() => project.note("prompt"));
  cancel.abort();
  expect((await working).usage.tokens).toBe(12);
  expect(heard(project)).toEqual(["session/cancel", "cancelled"]);
});

test.concurrent.for([
  ["ignores the cancel", "sleep 600"],
  [
    "claims to have finished when canceled",
    `read -r _; ${answers(2, { stopReason: "end_turn" })}; sleep 600`,
  ],
  [
    "asks without end and reads no answer",
    `yes '{"jsonrpc":"2.0","id":1,"method":"${"m".repeat(20_000)}"}'`,
  ],
])("an agent that goes silent and %s has stalled", async ([, rest], { project }) => {
  const { failure } = await work(project, shell(project, `${PROMPTED}; ${rest}`), SOON_STALLED);
  expect(failure.kind).toBe("stalled");
});

test("an agent that lingers after its turn is ended, and its work counts", async ({ project }) => {
  const agent = shell(project, `${PROMPTED}; ${answers(2, { stopReason: "end_turn" })}; sleep 600`);
  expect(await work(project, agent)).toMatchObject({
    failure: null,
    ending: { stopped: "aborted" },
  });
});

test("a program that does not speak ACP is told from one that does", async ({ project }) => {
  expect((await work(project, shell(project, "echo Usage: mine"))).failure.message).toMatch(
    /ACP mode.*Usage: mine/,
  );

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const emit = () => vi.advanceTimersByTime(120_000);
  const { failure } = await work(project, shell(project, "echo Welcome; cat > /dev/null"), {
    emit,
  });
  expect(failure.message).toMatch(/did not answer `initialize` in 2m/);
});

test("a log that cannot be written ends the agent, and is proctor's own fault", async ({
  project,
}) => {
  const emit = () => {
    throw new Error("The disk is full.");
  };
  await expect(work(project, shell(project, "yes"), { emit })).rejects.toThrow("The disk is full.");
});

test("an ACP agent takes a command or a path, and a model with either", () => {
  const accepts = (settings) =>
    agentSchema.safeParse({ kind: "acp", model: "m", ...settings }).success;
  expect(
    [{ command: "a" }, { path: "a", args: [] }, { command: "a", args: [] }].map(accepts),
  ).toEqual([true, true, false]);
  expect(() => createAgent("mine", { kind: "acp" }, { PATH: "" })).toThrow(/mine is not on PATH/);
});
