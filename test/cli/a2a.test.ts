import { expect } from "vitest";
import {
  chunk,
  events,
  JSON_TYPE,
  SSE_TYPE,
  serve,
  task,
  update,
} from "../../packages/a2a-transport/test/peer.ts";
import { test, until } from "../support/project.ts";

test("prints each result on one line as it was sent, and sends the token", async ({ project }) => {
  const lines = ['{"task": {"id":"t","status":{"state":3}},', '"big":12345678901234567890.10}'];
  const peer = await serve((id) => [
    200,
    SSE_TYPE,
    `data: {"jsonrpc":"2.0","id":${id},"result":${lines.join("\r\ndata: ")}}\r\n\r\n`,
  ]);
  project.env.TOKEN = "t0ken\n";
  const result = await project.proctor(
    "a2a",
    "send",
    peer.endpoint,
    "hi",
    "--stream",
    "--json",
    "--token-env",
    "TOKEN",
  );
  expect(result.exits(0).stdout).toBe(`${lines.join("")}\n`);
  expect(peer.requests[0].headers.authorization).toBe("Bearer t0ken");
});

test("shows events and a failure as text that cannot steer a terminal", async ({ project }) => {
  const peer = await serve((id) => [
    200,
    SSE_TYPE,
    events(id, task("WORKING"), chunk("\x1b[2Jone\rtask t1: completed"), update("WORKING")),
  ]);
  const { stdout, stderr } = (
    await project.proctor("a2a", "send", peer.endpoint, "hi", "--stream")
  ).exits(1);
  expect(stdout).toBe(
    "task t1: working\nartifact a\n  one\n  task t1: completed\ntask t1: working\n",
  );
  expect(stderr).toBe(
    "protocol: The peer closed the stream while the task was working. The task is t1.\n",
  );
});

test("speaks 0.3 when asked", async ({ project }) => {
  const result = {
    kind: "message",
    messageId: "m",
    role: "agent",
    parts: [{ kind: "text", text: "hello" }],
  };
  const peer = await serve((id) => [
    200,
    JSON_TYPE,
    JSON.stringify({ jsonrpc: "2.0", id, result }),
  ]);
  const { stdout } = (
    await project.proctor("a2a", "send", peer.endpoint, "hi", "--protocol", "0.3")
  ).exits(0);
  expect([peer.requests[0].body.method, stdout]).toEqual(["message/send", "message\n  hello\n"]);
});

test("ends with canceled on Ctrl-C", async ({ project }) => {
  const peer = await serve(() => {});
  const running = project.start(["a2a", "send", peer.endpoint, "hi", "--json"]);
  await until(() => peer.requests.length > 0);
  running.child.kill("SIGINT");
  expect(JSON.parse((await running).exits(130).stdout).error.kind).toBe("canceled");
});

test("names the flag that is wrong, and sends nothing", async ({ project }) => {
  const peer = await serve(() => {});
  for (const flag of ["--max-bytes", "--timeout", "--token-env"]) {
    const { stdout } = (
      await project.proctor("a2a", "send", peer.endpoint, "hi", flag, "s3cret", "--json")
    ).exits(2);
    expect(JSON.parse(stdout).error).toEqual({
      kind: "invalid_argument",
      message: expect.stringContaining(flag),
    });
    expect(stdout).not.toContain("s3cret");
  }
  expect(peer.requests).toEqual([]);
});

test("shows an origin's well-known card", async ({ project }) => {
  const supportedInterfaces = [
    { url: "https://agent.example/rpc", protocolBinding: "JSONRPC", protocolVersion: "1.0" },
  ];
  const card = {
    name: "Echo\x1b[31m",
    version: "2",
    supportedInterfaces,
    skills: [{ id: "e", name: "Echo\nback" }],
  };
  const peer = await serve(() => [200, JSON_TYPE, JSON.stringify(card)]);
  const { stdout } = (await project.proctor("a2a", "card", new URL(peer.endpoint).origin)).exits(0);
  expect(peer.requests[0].url).toBe("/.well-known/agent-card.json");
  expect(stdout.split("\n")).toEqual([
    "agent     Echo 2",
    "endpoint  https://agent.example/rpc (JSONRPC 1.0)",
    "streams   no",
    "security  none stated",
    "skill     Echo back",
    "",
  ]);
});
