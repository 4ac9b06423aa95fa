// A real Gitea on loopback, with three users. `owner` and `maintainer` may push; `stranger` may not.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { afterAll } from "vitest";
import { reserveFreePorts } from "../../src/worktree/services/ports.ts";
import { need } from "./programs.ts";
import { until } from "./project.ts";
import { removeScratch } from "./scratch.mjs";

const PASSWORD = "only-for-these-tests";
const EVENTS = {
  approved: "APPROVED",
  "changes-requested": "REQUEST_CHANGES",
  commented: "COMMENT",
};

/**
 * Call this at the top of a test file, whose tests then share one server. It returns
 * `onGitea(context, project)`, which pushes the project's `main` to a new repository as `origin`,
 * gives the project the owner's token, and resolves to a `GiteaRepository`.
 */
export function giteaForFile() {
  let starting;
  afterAll(async () => (await starting)?.stop());
  return async (context, project, { isPrivate = false } = {}) => {
    starting ??= GiteaServer.start(need(context, "gitea"));
    const server = await starting;
    const name = `app-${++server.repositoryCount}`;
    await server.api("owner", "POST", "/user/repos", { name, private: isPrivate });
    const repository = new GiteaRepository(server, `owner/${name}`);
    await repository.api("owner", "PUT", "/collaborators/maintainer", { permission: "write" });

    project.env.GITEA_TOKEN = server.tokens.owner;
    const helper = `!f() { echo username=owner; echo "password=$GITEA_TOKEN"; }; f`;
    project.git("config", "--global", "credential.helper", helper);
    project.git("remote", "add", "origin", `${repository.url}.git`);
    project.git("push", "--quiet", "--set-upstream", "origin", "main");
    await until(async () => !(await repository.api("owner", "GET", "")).empty, 100);
    return repository;
  };
}

class GiteaServer {
  tokens = {};
  repositoryCount = 0;

  static async start(program) {
    const server = new GiteaServer();
    const home = fs.mkdtempSync(path.join(os.tmpdir(), "proctor-gitea-"));
    const ports = await reserveFreePorts();
    // It is served from a sub-path, so that every test covers one.
    server.url = `http://127.0.0.1:${ports.first}/git`;
    const settings = {
      server: {
        HTTP_ADDR: "127.0.0.1",
        HTTP_PORT: ports.first,
        ROOT_URL: `${server.url}/`,
        USE_SUB_URL_PATH: true,
        LOCAL_ROOT_URL: `${server.url}/`,
        DISABLE_SSH: true,
        OFFLINE_MODE: true,
      },
      database: { DB_TYPE: "sqlite3", SQLITE_JOURNAL_MODE: "WAL", SQLITE_TIMEOUT: 20_000 },
      security: { INSTALL_LOCK: true },
      api: { MAX_RESPONSE_ITEMS: 3 }, // Short lists then span several pages.
      "cron.update_checker": { ENABLED: false },
      log: { LEVEL: "Error" },
    };
    const sections = Object.entries(settings).flatMap(([name, keys]) => [
      `[${name}]`,
      ...Object.entries(keys).map((pair) => pair.join(" = ")),
    ]);
    const config = path.join(home, "app.ini");
    fs.writeFileSync(config, ["I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true", ...sections].join("\n"));

    const place = ["--work-path", home, "--config", config];
    const options = { cwd: home, env: { HOME: home, USER: "git", PATH: process.env.PATH } };
    const gitea = (...args) => promisify(execFile)(program, [...args, ...place], options);
    await gitea("migrate");
    for (const user of ["owner", "maintainer", "stranger"]) {
      const { stdout } = await gitea(
        ...["admin", "user", "create", `--username=${user}`, `--email=${user}@example.com`],
        ...[`--password=${PASSWORD}`, "--must-change-password=false", "--access-token"],
      );
      [server.tokens[user]] = stdout.match(/\b[0-9a-f]{40}\b/);
    }

    const child = spawn(program, ["web", ...place], { ...options, stdio: "ignore" });
    const exited = once(child, "exit");
    server.stop = async () => {
      child.kill("SIGKILL");
      await exited;
      ports.release();
      await removeScratch(home);
    };
    const isUp = () => fetch(`${server.url}/api/healthz`).then(Boolean, () => false);
    await until(async () => child.exitCode !== null || (await isUp()), 100);
    if (child.exitCode !== null) throw new Error(`gitea exited with ${child.exitCode}`);
    return server;
  }

  /** Calls the API as a user, and throws unless that succeeds. */
  async api(user, method, route, body) {
    const response = await fetch(`${this.url}/api/v1${route}`, {
      method,
      headers: { authorization: `token ${this.tokens[user]}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${route}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  /** Signs in and posts a form, for what only the web pages can do. */
  async submit(user, route, fields) {
    const cookies = new Map();
    async function visit(url, form) {
      const response = await fetch(url, {
        headers: { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") },
        redirect: "manual",
        ...(form && { method: "POST", body: new URLSearchParams(form) }),
      });
      for (const cookie of response.headers.getSetCookie()) cookies.set(...cookie.split(/[=;]/));
      const text = await response.text();
      if (response.status >= 400) throw new Error(`${url}: ${response.status} ${text}`);
    }
    await visit(`${this.url}/user/login`, { user_name: user, password: PASSWORD });
    await visit(`${this.url}/`);
    await visit(this.url + route, { _csrf: cookies.get("_csrf"), ...fields });
  }
}

/** What people do in a repository. The mock GitHub has the same methods. */
class GiteaRepository {
  constructor(server, name) {
    Object.assign(this, { server, name, url: `${server.url}/${name}` });
  }

  /** `route` starts at the repository, as in `/pulls`. */
  api(user, method, route, body) {
    return this.server.api(user, method, `/repos/${this.name}${route}`, body);
  }

  /** Resolves to the issue's number. */
  async openIssue(user, title, body = "") {
    return (await this.api(user, "POST", "/issues", { title, body })).number;
  }

  editIssue(user, number, change) {
    return this.api(user, "PATCH", `/issues/${number}`, change);
  }

  async label(user, number, name) {
    const labels = await this.api(user, "GET", "/labels");
    const { id } =
      labels.find((label) => label.name === name) ??
      (await this.api(user, "POST", "/labels", { name, color: "#336699" }));
    await this.api(user, "POST", `/issues/${number}/labels`, { labels: [id] });
  }

  block(number, blocker) {
    const [owner, repo] = this.name.split("/");
    const route = `/issues/${number}/dependencies`;
    return this.api("owner", "POST", route, { owner, repo, index: blocker });
  }

  /** Resolves to an id for `editComment`. */
  async comment(user, number, body) {
    return (await this.api(user, "POST", `/issues/${number}/comments`, { body })).id;
  }

  editComment(user, id, body) {
    return this.api(user, "PATCH", `/issues/comments/${id}`, { body });
  }

  /** `lines` holds `{ path, line, body }`. With no verdict, the review is left unsubmitted. */
  review(user, number, { verdict, body = "", lines = [] }) {
    const comments = lines.map(({ path, line, body }) => ({ path, body, new_position: line }));
    const event = EVENTS[verdict] ?? "PENDING";
    return this.api(user, "POST", `/pulls/${number}/reviews`, { event, body, comments });
  }

  /** Resolves the thread of a line comment that the forge port returned. */
  resolve(user, { id }) {
    return this.server.submit(user, `/${this.name}/issues/resolve_conversation`, {
      origin: "timeline",
      action: "Resolve",
      comment_id: id.replace("line-", ""),
    });
  }

  /** `state` is `success`, `failure`, `error` or `pending`. */
  status(commit, context, state, description = "") {
    return this.api("maintainer", "POST", `/statuses/${commit}`, { context, state, description });
  }

  close(number) {
    return this.editIssue("owner", number, { state: "closed" });
  }

  async merge(number) {
    await until(async () => (await this.api("owner", "GET", `/pulls/${number}`)).mergeable, 200);
    await this.api("owner", "POST", `/pulls/${number}/merge`, { Do: "merge" });
  }

  async rename(name) {
    await this.api("owner", "PATCH", "", { name });
    this.name = `owner/${name}`;
  }
}
