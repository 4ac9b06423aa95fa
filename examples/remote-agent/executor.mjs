// The work: unpack the starting files, run the command in them, and answer with a patch and a report.
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent } from "@a2a-js/sdk/server";

const MAX_PATCH_BYTES = 64 * 2 ** 20;
const CHUNK_BYTES = 4 * 2 ** 20;
const LAST_OUTPUT_CHARS = 400;

export class CommandExecutor {
  #command;
  #env;
  #running = new Map();

  constructor(command, env) {
    this.#command = command;
    this.#env = env;
  }

  async execute({ taskId, contextId, userMessage }, bus) {
    bus.publish(
      AgentEvent.task(
        Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } }),
      ),
    );
    const reply = replyOn(bus, { taskId, contextId });
    const cancel = new AbortController();
    const done = this.#work(userMessage.parts, reply, cancel.signal).then(
      () => reply.status("COMPLETED"),
      (error) =>
        cancel.signal.aborted ? reply.status("CANCELED") : reply.status("FAILED", error.message),
    );
    this.#running.set(taskId, () => {
      cancel.abort();
      return done;
    });
    await done;
    this.#running.delete(taskId);
  }

  async cancelTask(taskId) {
    await this.#running.get(taskId)?.();
  }

  stop() {
    return Promise.all([...this.#running.values()].map((cancel) => cancel()));
  }

  async #work(parts, reply, signal) {
    const [prompt, job, bundle] = ["text", "data", "raw"].map(
      (kind) => parts.find(({ content }) => content?.$case === kind)?.content.value,
    );
    if (!prompt || !bundle || !/^[0-9a-f]{40,64}$/.test(job?.start))
      throw new Error("The message needs a prompt, a data part with `start`, and a bundle.");

    const folder = await fs.mkdtemp(path.join(os.tmpdir(), "remote-agent-"));
    const [cwd, bundleFile, reportFile] = ["tree", "start.bundle", "report.json"].map((name) =>
      path.join(folder, name),
    );
    const options = { cwd, env: this.#env, signal, encoding: "buffer", maxBuffer: MAX_PATCH_BYTES };
    const git = async (...args) => (await promisify(execFile)("git", args, options)).stdout;
    try {
      await fs.mkdir(cwd);
      await fs.writeFile(bundleFile, bundle);
      await git("init", `--object-format=${job.start.length === 64 ? "sha256" : "sha1"}`);
      if (job.prerequisite)
        await git("fetch", "--", job.repository, "+refs/heads/*:refs/remotes/origin/*");
      await git("fetch", bundleFile, "start");
      await git("checkout", "-b", "work", job.start);

      const own = {
        PROCTOR_STEP: job.step,
        PROCTOR_ATTEMPT: job.attempt,
        PROCTOR_REPORT: reportFile,
      };
      const failure = await run(
        this.#command,
        { cwd, env: { ...this.#env, ...own }, prompt, signal },
        reply,
      );

      // A canceled task hands in its edits too, so that `proctor tell --keep` can go on from them.
      options.signal = undefined;
      await git("add", "--all");
      // Unlike `git diff`, this is not changed by anyone's settings.
      const patch = await git("diff-index", "--cached", "--patch", "--binary", job.start);
      for (let at = 0; at < patch.length; at += CHUNK_BYTES) {
        const part = {
          raw: patch.toString("base64", at, at + CHUNK_BYTES),
          mediaType: "text/x-diff",
        };
        reply.artifact("patch", part, {
          append: at > 0,
          lastChunk: at + CHUNK_BYTES >= patch.length,
        });
      }
      const report = await fs
        .readFile(reportFile, "utf8")
        .then(JSON.parse)
        .catch(() => null);
      if (report) reply.artifact("report", { data: report }, { lastChunk: true });
      if (failure) throw new Error(failure);
    } finally {
      await fs.rm(folder, { recursive: true, force: true });
    }
  }
}

/** Resolves to why the command failed, or to null. Its output goes out as status messages, which show that it is alive. */
async function run(command, { cwd, env, prompt, signal }, reply) {
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", command], { cwd, env, detached: true });
  const endGroup = () => {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      // Nothing of it is left.
    }
  };
  signal.addEventListener("abort", endGroup);
  child.on("exit", endGroup);
  child.stdin.on("error", () => {}).end(prompt);

  let last = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      last = (last + text).slice(-LAST_OUTPUT_CHARS);
      reply.status("WORKING", text);
    });
  }
  const [code, ended] = await once(child, "close");
  signal.removeEventListener("abort", endGroup);
  return code === 0 ? null : `The command ended with ${code ?? ended}. ${last}`;
}

function replyOn(bus, ids) {
  return {
    status(state, text) {
      const message = text && {
        ...ids,
        messageId: randomUUID(),
        role: "ROLE_AGENT",
        parts: [{ text }],
      };
      const status = { state: `TASK_STATE_${state}`, message, timestamp: new Date().toISOString() };
      bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status })));
    },
    artifact(name, part, chunk) {
      const artifact = { artifactId: name, name, parts: [part] };
      bus.publish(
        AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ ...ids, artifact, ...chunk })),
      );
    },
  };
}
