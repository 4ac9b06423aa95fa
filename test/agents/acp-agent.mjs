// An ACP agent that follows the script in the JSON file named by its argument, and notes what it
// hears in $NOTES.
import { exec } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Readable, Writable } from "node:stream";
import { promisify } from "node:util";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";

const { steps, opened } = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const sessionId = "s1";
const OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"];
const note = (name, text) => fs.appendFileSync(path.join(process.env.NOTES, name), text);
const heard = (text) => note("heard", `${text}\n`);
let onCancel = () => {};

function actions(client) {
  const update = (update, session = sessionId) =>
    client.notify("session/update", { sessionId: session, update });
  const message = (text) => ({
    sessionUpdate: "agent_message_chunk",
    content: { type: "text", text },
  });
  const request = ([method, params]) =>
    client.request(method, { sessionId, ...params }).then(
      ({ outcome }) => heard(outcome.optionId ?? outcome.outcome),
      (error) => heard(error.code),
    );
  const ask = ({ options = OPTIONS, size = 0, ...call }) =>
    request([
      "session/request_permission",
      {
        toolCall: { toolCallId: String(Math.random()), rawInput: "x".repeat(size), ...call },
        options: options.map((kind) => ({ kind, name: kind, optionId: kind })),
      },
    ]);
  return {
    update,
    request,
    ask,
    say: (text) => update(message(text)),
    subagentSays: (text) => update(message(text), "s2"),
    cost: ([amount, currency]) =>
      update({ sessionUpdate: "usage_update", used: 5, size: 9, cost: { amount, currency } }),
    print: ([text, times = 1]) =>
      new Promise((resolve) => process.stdout.write(`${text.repeat(times)}\n`, resolve)),
    write: ([file, text]) => fs.writeFileSync(file, text),
    async run(command) {
      await update({
        sessionUpdate: "tool_call",
        toolCallId: "run",
        kind: "execute",
        title: command,
      });
      const { stdout } = await promisify(exec)(command);
      const content = [{ type: "content", content: { type: "text", text: stdout } }];
      await update({
        sessionUpdate: "tool_call_update",
        toolCallId: "run",
        status: "completed",
        content,
      });
    },
    awaitCancel: () => new Promise((resolve) => (onCancel = resolve)),
    error: (error) => Promise.reject(new RequestError(...error)),
  };
}

agent()
  .onRequest("initialize", () => ({
    protocolVersion: 1,
    agentInfo: { name: "scripted", version: "1.2" },
  }))
  .onRequest("session/new", () => {
    heard("session/new");
    return { sessionId, ...opened };
  })
  .onRequest("session/set_config_option", ({ params }) => {
    heard(`${params.configId}=${params.value}`);
    return { configOptions: [] };
  })
  .onRequest("session/prompt", async ({ params, client }) => {
    note("prompt", params.prompt[0].text);
    for (const [[action, value]] of steps.map(Object.entries)) {
      if (action === "stop") return value;
      await actions(client)[action](value);
    }
    return { stopReason: "end_turn" };
  })
  .onNotification("session/cancel", () => {
    heard("session/cancel");
    onCancel();
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
