// A folder with a store and a repository, and all that can be read of them through the built
// command.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { removeScratch } from "../../support/scratch.mjs";

const PROCTOR = fileURLToPath(new URL("../../../dist/proctor.cjs", import.meta.url));

/** Stands for the site's folder in whatever is kept. */
export const NOWHERE = "/fixture";

const AGENT = `case $PROCTOR_STEP-$PROCTOR_ATTEMPT in
  asks-1) echo '{"question": "Which currency?"}' > "$PROCTOR_REPORT"; exit;;
  refused-1 | hopeless-*) echo "$PROCTOR_ATTEMPT" > "wrong-$PROCTOR_STEP"; exit;;
  plain-*) echo 'export function total() { throw new Error("Not implemented"); }' > src/total.js;;
  edits-*) echo new > src/word; echo 'grep -q new src/word' > test/word.test.sh;;
esac
echo done > "$PROCTOR_STEP.txt"
echo '{"cost_usd": 1.5, "tokens": 1200}' > "$PROCTOR_REPORT"`;
export const AGENT_COMMAND = 'sh "$HOME/agent.sh"';

export class Site {
  dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "proctor-release-")));
  repo = path.join(this.dir, "repo");
  env = {
    PATH: `${this.dir}/bin:/usr/bin:/bin`,
    HOME: this.dir,
    PROCTOR_HOME: path.join(this.dir, "store"),
  };
  #servers = [];

  constructor() {
    for (const folder of ["repo", "store", "bin"]) fs.mkdirSync(path.join(this.dir, folder));
    const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
    fs.symlinkSync(git, path.join(this.dir, "bin/git"));
    fs.writeFileSync(
      path.join(this.dir, ".gitconfig"),
      "[user]\nname = Test\nemail = test@example.com\n",
    );
    fs.writeFileSync(path.join(this.dir, "agent.sh"), AGENT);
    this.git("init", "--quiet", "--initial-branch=main");
  }

  git(...args) {
    execFileSync("git", args, { cwd: this.repo, env: this.env, stdio: "pipe" });
  }

  /** Resolves to what it printed. It may fail or wait for a person, but not refuse the command. */
  proctor(...args) {
    return new Promise((resolve, reject) =>
      execFile(
        process.execPath,
        [PROCTOR, ...args],
        { cwd: this.repo, env: this.env },
        (error, stdout) =>
          error && error.code !== 1 && error.code !== 3 ? reject(error) : resolve(stdout),
      ),
    );
  }

  async json(...args) {
    return JSON.parse(await this.proctor(...args, "--json"));
  }

  /** Starts a Node program that stays up, and resolves to the first thing that it prints. */
  async listen(args, env = {}) {
    const options = {
      cwd: this.repo,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "inherit"],
    };
    const child = spawn(process.execPath, args, options);
    const ended = once(child, "exit");
    this.#servers.push({ child, ended });
    const [first] = await Promise.race([once(child.stdout, "data"), ended]);
    return String(first).trim();
  }

  async serve() {
    const flags = ["--port", "0", "--json", "--repo", this.repo, "--agent-cmd", AGENT_COMMAND];
    const { url, token } = JSON.parse(await this.listen([PROCTOR, "serve", ...flags]));
    const headers = {
      authorization: `Bearer ${token}`,
      "a2a-version": "1.0",
      "content-type": "application/json",
    };
    const get = async (route, init) => {
      const reply = await fetch(url + route, { headers, ...init });
      if (!reply.ok) throw new Error(`${route} gave ${reply.status}: ${await reply.text()}`);
      return reply.json();
    };
    const call = async (method, params) =>
      (
        await get("/a2a", {
          method: "POST",
          body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
        })
      ).result;
    return { get, call };
  }

  /** By what was asked. `review` comes last, because it records that it was shown. */
  async readings() {
    const { get, call } = await this.serve();
    const read = { "/api/runs": await get("/api/runs") };
    const routes = [
      ...read["/api/runs"].flatMap(({ run, steps }) => [
        `/api/runs/${run}/detail`,
        ...steps.map(({ id }) => `/api/runs/${run}/step?id=${id}`),
      ]),
      "/api/principals/buyer",
      "/api/principals/seller",
    ];
    for (const route of routes) read[route] = await get(route);
    read.ListTasks = await call("ListTasks", { includeArtifacts: true, historyLength: 100 });
    const commands = ["status", "log refused", "review"].map(
      (command) => `${command} --run plan.md`,
    );
    for (const command of ["deal inbox --as buyer", "deal networks", ...commands])
      read[command] = await this.json(...command.split(" "));
    return JSON.parse(JSON.stringify(read).replaceAll(this.dir, NOWHERE));
  }

  async dispose() {
    for (const { child } of this.#servers) child.kill();
    await Promise.all(this.#servers.map(({ ended }) => ended));
    await removeScratch(this.dir);
  }
}

/**
 * Replaces `from` in every text of a database, whatever its schema, and leaves no trace of it in
 * the file.
 */
export function replaceIn(file, from, to) {
  const db = new DatabaseSync(file);
  const columns =
    db.prepare(`SELECT t.name AS tableName, c.name FROM pragma_table_list t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.schema = 'main' AND t.name NOT LIKE 'sqlite%' AND c.type = 'TEXT'`);
  for (const { tableName, name } of columns.all()) {
    const update = `UPDATE "${tableName}" SET "${name}" = replace("${name}", :from, :to) WHERE instr("${name}", :from)`;
    db.prepare(update).run({ from, to });
  }
  db.exec("VACUUM");
  db.close();
}
