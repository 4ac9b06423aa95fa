// A real Temporal server on loopback, and a project with workers of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { afterAll } from "vitest";
import { need } from "../support/programs.ts";
import { test as projectTest, until } from "../support/project.ts";

export class Server {
  dir = fs.mkdtempSync(path.join(os.tmpdir(), "temporal-"));

  static async on(program, ...flags) {
    const probe = net.createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    await once(probe.close(), "close");
    return Object.assign(new Server(), { program, flags, port, address: `127.0.0.1:${port}` });
  }

  async start() {
    const args = [
      "server",
      "start-dev",
      "--headless",
      "--ip",
      "127.0.0.1",
      "--port",
      this.port,
      ...this.flags,
    ];
    this.child = spawn(this.program, args, {
      cwd: this.dir,
      env: { TEMPORAL_VERSION_CHECK_DISABLED: "1" },
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.ended = once(this.child, "exit");
    let banner = "";
    this.child.stdout.on("data", (bytes) => (banner += bytes));
    await until(() => banner.includes(`:${this.port}`));
    return this;
  }

  async dispose() {
    await this.kill();
    fs.rmSync(this.dir, { recursive: true });
  }

  async kill() {
    this.child?.kill("SIGKILL");
    await this.ended;
  }
}

export class Fleet {
  constructor(project, server) {
    this.project = project;
    this.server = server;
    this.remote = path.join(project.dir, "remote.git");
    this.queue = path.basename(project.dir);
    this.flags = ["--temporal", server.address, "--task-queue", this.queue];
    project.git("init", "--quiet", "--bare", this.remote);
  }

  /** Its agent and checks know it as `$WORKER`. */
  worker(
    name,
    flags = ["--agent-cmd", this.project.agentCommand],
    env = {},
    cwd = this.project.dir,
  ) {
    const { dir } = this.project;
    const own = { WORKER: name, PROCTOR_HOME: path.join(dir, name), ...env };
    return this.project.start(["worker", ...this.flags, "--name", name, ...flags], {
      cwd,
      env: own,
    });
  }

  run(...flags) {
    return this.project.proctor(
      "run",
      "plan.md",
      "--json",
      ...this.flags,
      "--git-remote",
      this.remote,
      ...flags,
    );
  }

  refs() {
    return this.project.git("ls-remote", this.remote);
  }
}

/** Returns a `test` whose cases share one server, each with queues of its own. */
export function fleetTest() {
  let shared;
  afterAll(async () => (await shared)?.dispose());
  return projectTest.extend({
    fleet: async ({ project, skip }, use) => {
      const program = need({ skip }, "temporal");
      shared ??= Server.on(program, "--namespace", "trusted", "--db-filename", "temporal.db").then(
        (server) => server.start(),
      );
      await use(new Fleet(project, await shared));
    },
  });
}

export const says = (running, words) =>
  until(() => (running.output.stdout + running.output.stderr).includes(words));

export function isAlive(pid) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}
