import fs from "node:fs";
import path from "node:path";
import { describe, expect } from "vitest";
import { createAgent } from "../../src/agents/registry.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { classify } from "../../src/rules/classify.ts";
import { test as projectTest, until } from "../support/project.ts";
import {
  adding,
  artifact,
  chunk,
  peer,
  remote,
  status,
  streams,
  TOKEN,
  task,
  WORKING,
  workWith,
} from "./a2a-support.ts";
import { work } from "./job.ts";

const test = projectTest.extend({
  repo: async ({ project }, use) => {
    project.create("");
    await use(project);
  },
});

const PATCH = adding("made.txt");
const [HEAD, TAIL] = [{ text: PATCH.slice(0, 30) }, { text: PATCH.slice(30) }];
const DONE = task(
  "COMPLETED",
  artifact("patch", HEAD, TAIL),
  artifact("report", { data: { cost_usd: 0.5 } }),
);
const made = (project) => fs.readFileSync(path.join(project.repo, "made.txt"), "utf8");
const hangs = (reply) => reply.open().write(reply.frame(WORKING));

describe("following a task", () => {
  test.for(["\r", "\r\n"])(
    "reads lines that end in %j, split across chunks",
    async (end, { repo }) => {
      const done = await workWith(repo, {
        async SendStreamingMessage(reply) {
          const events = [
            WORKING,
            chunk("patch", HEAD),
            chunk("patch", TAIL, true),
            status("COMPLETED", "All done."),
          ];
          reply.open();
          for (const piece of events
            .map(reply.frame)
            .join("")
            .replaceAll("\n", end)
            .split(/(?<=\r)/))
            await new Promise((resolve) =>
              reply.response.write(piece, () => setImmediate(resolve)),
            );
          reply.response.end();
        },
      });
      expect([done.failure, made(repo), done.activities]).toEqual([null, "new", ["All done."]]);
      expect(done.asked()).toEqual(["SendStreamingMessage"]);
      expect(done.calls[0].headers.authorization).toBe(`Bearer ${TOKEN}`);
    },
  );

  test("fails with the server's words when a streaming call gets a JSON error", async ({
    repo,
  }) => {
    const { failure } = await workWith(repo, {
      SendStreamingMessage: (reply) => reply.error(-32603, "No GPUs left."),
    });
    expect(failure).toEqual({ kind: "crashed", message: expect.stringContaining("No GPUs left.") });
  });

  test.for(["end", "destroy"])(
    "takes what it missed from the task when the stream stops early (%s)",
    async (how, { repo }) => {
      let current = task("WORKING", artifact("patch", HEAD));
      const done = await workWith(repo, {
        SendStreamingMessage: (reply) =>
          reply
            .open()
            .write(reply.frame(WORKING) + reply.frame(chunk("patch", HEAD)), () =>
              reply.response[how](),
            ),
        GetTask: (reply) => reply.result(current),
        SubscribeToTask(reply) {
          // The patch's tail and the report are in no stream.
          reply.stream({ task: current }, status("COMPLETED"));
          current = DONE;
        },
      });
      expect([done.failure, made(repo), done.usage.costUsd]).toEqual([null, "new", 0.5]);
      expect(done.asked()).toEqual([
        "SendStreamingMessage",
        "GetTask",
        "SubscribeToTask",
        "GetTask",
      ]);
    },
  );

  test("polls an agent that does not stream, through an outage", async ({ repo }) => {
    const polls = [(reply) => reply.response.writeHead(503).end(), (reply) => reply.result(DONE)];
    const done = await workWith(repo, {
      SendMessage: (reply) => reply.result(WORKING),
      GetTask: (reply) => polls.shift()(reply),
    });
    expect([done.failure, made(repo)]).toEqual([null, "new"]);
    expect(done.asked()).toEqual(["SendStreamingMessage", "SendMessage", "GetTask", "GetTask"]);
    expect(done.calls[1].params.configuration).toMatchObject({
      returnImmediately: true,
      historyLength: 0,
    });
  });

  test("speaks 0.3 when told to, and takes a message as the whole answer", async ({ repo }) => {
    const file = { bytes: Buffer.from(PATCH).toString("base64"), mimeType: "text/x-diff" };
    const parts = [
      { kind: "file", file },
      { kind: "data", data: { ran: "make" } },
    ];
    const methods = {
      "message/stream": (reply) =>
        reply.stream({ kind: "message", messageId: "m", role: "agent", parts }),
    };
    const done = await workWith(repo, methods, { settings: { protocol: "0.3" } });
    expect([done.failure, made(repo), done.report]).toEqual([null, "new", { ran: "make" }]);
  });

  const card03 = (streaming) => ({
    name: "Old",
    description: "An agent of A2A 0.3",
    version: "1",
    url: "http://127.0.0.1/",
    protocolVersion: "0.3.0",
    capabilities: { streaming },
    defaultInputModes: [],
    defaultOutputModes: [],
    skills: [],
  });
  const server03 = {
    SendStreamingMessage: (reply) => reply.error(-32601, "Method not found"),
    SendMessage: (reply) => reply.error(-32601, "Method not found"),
    "message/stream": (reply) => reply.error(-32603, "Streaming is not supported by the agent"),
    "message/send": (reply) =>
      reply.result({
        kind: "message",
        messageId: "m",
        role: "agent",
        parts: [{ kind: "data", data: { ran: "make" } }],
      }),
  };

  test.for(["0.3", "1.0"])(
    "set to %s, learns from the card of a 0.3 agent that does not stream, and remembers",
    async (protocol, { repo }) => {
      const far = await peer({ ...server03, card: card03(false) });
      const agent = remote(repo, { endpoint: far.endpoint, protocol });
      expect(await work(repo, agent)).toMatchObject({ failure: null, report: { ran: "make" } });
      const before = far.calls.length;
      await work(repo, agent);
      expect(far.asked().slice(before)).toEqual(["message/send"]);
    },
  );

  test("does not send again when the card agrees with the call that failed", async ({ repo }) => {
    const methods = { ...server03, card: card03(true) };
    const done = await workWith(repo, methods, { settings: { protocol: "0.3" } });
    expect([done.failure.kind, done.asked()]).toEqual(["crashed", ["message/stream"]]);
  });

  test("with no card, a wrong protocol costs no attempt and is named", async ({ repo }) => {
    const { failure } = await workWith(repo, server03);
    expect(failure).toEqual({
      kind: "unusable",
      message: expect.stringMatching(/does not speak A2A 1\.0.*`protocol`.*Method not found/),
    });
  });

  test("stalls when polls show no change", async ({ repo }) => {
    const methods = { ...streams(), GetTask: (reply) => reply.result(task("WORKING")) };
    const done = await workWith(repo, methods, { limits: { stallMs: 3000 } });
    expect([done.failure.kind, done.asked().at(-1)]).toEqual(["stalled", "CancelTask"]);
  });

  test("times out, and cancels the task", async ({ repo }) => {
    const done = await workWith(
      repo,
      { SendStreamingMessage: hangs },
      { limits: { timeoutMs: 3000 } },
    );
    expect([done.failure.kind, done.asked().at(-1)]).toEqual(["timed-out", "CancelTask"]);
  });

  test("asks once to cancel, and does not wait for a peer that never answers", async ({ repo }) => {
    const cancel = new AbortController();
    const methods = {
      SendStreamingMessage: (reply) =>
        reply.open().write(reply.frame(WORKING) + reply.frame(status("WORKING", "Busy"))),
      CancelTask() {},
    };
    const emit = (event) => event.type === "activity" && cancel.abort();
    const done = await workWith(repo, methods, { signal: cancel.signal, emit });
    await until(() => done.calls.length > 1);
    expect(done.asked()).toEqual(["SendStreamingMessage", "CancelTask"]);
  });
});

describe("whose fault it is", () => {
  const http = (code) => ({
    SendStreamingMessage: (reply) => reply.response.writeHead(code).end(),
  });
  test.for([
    ["401", http(401), "bad-key", "unavailable"],
    ["403", http(403), "bad-key", "unavailable"],
    ["429", http(429), "usage-limit", "unavailable"],
    ["503", http(503), "overloaded", "unavailable"],
    ["404", http(404), "crashed", "refuse"],
    ["auth-required", streams(status("AUTH_REQUIRED")), "bad-key", "unavailable"],
    ["canceled", streams(status("CANCELED")), "overloaded", "unavailable"],
    ["rejected", streams(status("REJECTED")), "crashed", "refuse"],
    [
      "failed, whatever it says",
      streams(status("FAILED", "usage limit reached")),
      "crashed",
      "refuse",
    ],
    ["an event of no known kind", streams({ surprise: {} }), "crashed", "refuse"],
    [
      "a task that the peer forgets",
      { ...streams(), GetTask: (reply) => reply.error(-32001, "Gone") },
      "crashed",
      "refuse",
    ],
  ])("%s", async ([, methods, kind, next], { repo }) => {
    const { failure, report } = await workWith(repo, methods);
    expect([failure.kind, classify(failure, report, true).next]).toEqual([kind, next]);
  });

  test("nobody listening costs no attempt, and a call that cannot be made stops", async ({
    repo,
  }) => {
    const { endpoint, close } = await peer({});
    close();
    expect((await work(repo, remote(repo, { endpoint }))).failure.kind).toBe("overloaded");
    const { failure } = await work(repo, remote(repo, { endpoint: "ftp://127.0.0.1/" }));
    expect([failure.kind, classify(failure, {}, false).next]).toEqual(["unusable", "unavailable"]);
  });

  test("input-required is a question, and its task is not left open", async ({ repo }) => {
    const done = await workWith(repo, streams(status("INPUT_REQUIRED", "Which port?")));
    expect(classify(done.failure, done.report, false)).toEqual({
      next: "ask",
      question: "Which port?",
    });
    expect(done.asked()).toEqual(["SendStreamingMessage", "CancelTask"]);
  });
});

describe("the token", () => {
  test("is taken out of all that a peer echoes", async ({ repo }) => {
    const echo = `Got ${TOKEN}`;
    const events = [
      status("WORKING", echo),
      chunk("notes", { text: echo }),
      chunk("report", { data: { ran: echo } }),
    ];
    const { output, failure, report, activities } = await workWith(
      repo,
      streams(...events, status("FAILED", echo)),
    );
    for (const text of [String(output), failure.message, report.ran, activities.join()]) {
      expect(text).toContain("Got [token]");
      expect(text).not.toContain(TOKEN);
    }
  });

  projectTest.for([
    ["https://agent.example", "KEY", {}, "The variable KEY, which token-env names"],
    ["https://agent.example", "ghp_pasted", {}, "The variable, which"],
    ["https://agent.example", "KEY", { KEY: "Bearer x" }, "the token alone"],
    ["http://agent.example", "KEY", { KEY: "x" }, "plain HTTP"],
    ["http://127.0.0.1.example", "KEY", { KEY: "x" }, "plain HTTP"],
  ])("is refused for %s in %s with %j", ([endpoint, tokenEnv, env, cause]) => {
    expect(() => createAgent("far", { endpoint, tokenEnv }, env)).toThrow(cause);
  });
});

projectTest("settings that cannot work are refused with the cause", ({ project }) => {
  const load = (lines) => () => {
    project.write({ "proctor.toml": `[agents.far]\n${lines}` });
    return loadSettings(project.repo).agents.far;
  };
  const at = 'endpoint = "https://agent.example"\n';
  expect(load(`${at}protocol = 1.0\ntoken-env = "KEY"`)()).toMatchObject({
    protocol: "1.0",
    tokenEnv: "KEY",
  });
  expect(load(`${at}protocol = 0.3\nrepository = "ssh://git@host/r"`)().protocol).toBe("0.3");
  expect(load('endpoint = "agent.example"')).toThrow("http or https URL");
  expect(load('endpoint = "https://me:pw@agent.example"')).toThrow("no user or password");
  expect(load(`${at}command = "x"`)).toThrow("takes none of");
  expect(load('token-env = "KEY"')).toThrow("needs an endpoint");
  expect(load(`${at}token-env = "$KEY"`)).toThrow("name of an environment variable");
  expect(load(`${at}repository = "https://key@host/r"`)).toThrow("no credentials");
});
