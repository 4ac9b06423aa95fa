// The far side of a remote agent: the example server, or a peer that follows a script.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { createAgent } from "../../src/agents/registry.ts";
import { openRepository } from "../../src/git/repository.ts";
import { work } from "./job.ts";

export const TOKEN = "s3cret-t0ken-for-the-agent";
const EXAMPLE = fileURLToPath(new URL("../../examples/remote-agent/main.mjs", import.meta.url));

/** Starts the example server on the project's scripted agent, and gives its endpoint. */
export async function example(project, env = {}) {
  const child = spawn(
    process.execPath,
    [
      EXAMPLE,
      `${Object.entries(env)
        .map(([k, v]) => `${k}=${v} `)
        .join("")}${project.agentCommand}`,
    ],
    {
      env: { ...project.env, AGENT_TOKEN: TOKEN, PORT: "0" },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  const ended = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  return String((await once(child.stdout, "data"))[0]).trim();
}

/** A remote agent whose jobs start from the project's `HEAD`. */
export function remote(project, settings) {
  const agent = createAgent("far", { tokenEnv: "FAR_TOKEN", ...settings }, { FAR_TOKEN: TOKEN });
  return {
    ...agent,
    async work(job) {
      const base = project.git("rev-parse", "HEAD");
      const repository = await openRepository(project.repo, project.env);
      return agent.work({ ...job, source: { repository, base, start: base } });
    },
  };
}

/** A peer with a function for each method that it knows, and perhaps a card. `calls` lists its calls. */
export async function peer({ card, ...methods }) {
  const calls = [];
  const server = createServer(async (request, response) => {
    if (request.method === "GET") {
      response.writeHead(card ? 200 : 404, { "content-type": "application/json" });
      return response.end(JSON.stringify(card ?? {}));
    }
    const { id, method, params } = await json(request);
    calls.push({ method, params, headers: request.headers });
    const envelope = (member) => JSON.stringify({ jsonrpc: "2.0", id, ...member });
    const send = (member) =>
      response.writeHead(200, { "content-type": "application/json" }).end(envelope(member));
    const reply = {
      response,
      frame: (result) => `data: ${envelope({ result })}\n\n`,
      open: () => response.writeHead(200, { "content-type": "text/event-stream" }),
      stream: (...results) => reply.open().end(results.map(reply.frame).join("")),
      result: (result) => send({ result }),
      error: (code, message) => send({ error: { code, message } }),
    };
    if (methods[method]) methods[method](reply, params);
    else reply.error(-32004, "Not supported.");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const asked = () => calls.map(({ method }) => method);
  return { endpoint: `http://127.0.0.1:${server.address().port}/`, calls, asked, close };
}

/** Gives one job to a scripted peer. */
export async function workWith(project, methods, { settings, ...options } = {}) {
  const far = await peer(methods);
  return {
    ...far,
    ...(await work(project, remote(project, { endpoint: far.endpoint, ...settings }), options)),
  };
}

const IDS = { taskId: "t1", contextId: "c1" };
const statusOf = (state, text) => ({
  state: `TASK_STATE_${state}`,
  message: text && { messageId: "m1", role: "ROLE_AGENT", parts: [{ text }] },
});

export const task = (state, ...artifacts) => ({
  id: "t1",
  contextId: "c1",
  status: statusOf(state),
  artifacts,
});
export const WORKING = { task: task("WORKING") };
export const status = (state, text) => ({
  statusUpdate: { ...IDS, status: statusOf(state, text) },
});
export const artifact = (name, ...parts) => ({ artifactId: name, name, parts });
export const chunk = (name, part, append = false) => ({
  artifactUpdate: { ...IDS, artifact: artifact(name, part), append },
});
export const bytes = (data) => ({ raw: Buffer.from(data).toString("base64") });

/** The methods of a peer that streams these events. */
export const streams = (...events) => ({
  SendStreamingMessage: (reply) => reply.stream(WORKING, ...events),
});

/** A patch that adds a file of one line, or with the mode 120000 a link. */
export const adding = (file, line = "new", mode = "100644") =>
  `diff --git a/${file} b/${file}\nnew file mode ${mode}\n--- /dev/null\n+++ b/${file}\n@@ -0,0 +1 @@\n+${line}\n\\ No newline at end of file\n`;
