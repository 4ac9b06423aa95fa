// A mock GitHub on loopback, for the real `gh`. A request or reply that GitHub's schemas do not allow
// fails the test. `gh` speaks plain HTTP to `github.localhost`, and reaches the mock as its proxy.
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { GitHubRepository } from "./github/repository.ts";
import { graphqlRoot, restRoutes } from "./github/routes.ts";
import { githubSchemas } from "./github/schemas.ts";
import { need } from "./programs.ts";

const HOST = "github.localhost";

/**
 * Pushes the project's `main` to a new repository as `origin`, and gives the project `gh` and the
 * owner's token. Resolves to a `GitHubRepository`, whose `server` is the `MockGitHub`.
 */
export async function onGitHub(context, project) {
  const gh = need(context, "gh");
  const repository = new GitHubRepository(HOST, path.join(project.dir, "remote.git"));
  const mock = new MockGitHub(repository, githubSchemas(context, gh));
  const server = http.createServer((request, response) => mock.serve(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.onTestFinished(() => {
    server.close().closeAllConnections();
    expect(mock.faults).toEqual([]);
  });

  const proxy = `http://127.0.0.1:${server.address().port}`;
  project.link(gh);
  Object.assign(project.env, {
    ...{ GH_HOST: HOST, GH_TOKEN: mock.tokens.owner, HTTP_PROXY: proxy, HTTPS_PROXY: proxy },
    ...{ GH_NO_UPDATE_NOTIFIER: "1", GH_TELEMETRY: "0", DO_NOT_TRACK: "1" },
  });
  project.git("init", "--quiet", "--bare", repository.bare);
  // Git pushes to the folder, and gh sees the address.
  project.git("config", `url.${repository.bare}.pushInsteadOf`, `${repository.url}.git`);
  project.git("remote", "add", "origin", `${repository.url}.git`);
  project.git("push", "--quiet", "--set-upstream", "origin", "main");
  return Object.assign(repository, { server: mock });
}

class MockGitHub {
  tokens = { owner: "token-of-the-owner", maintainer: "token-of-the-maintainer" };
  /** Each request as `{ line, host, token, body }`, where `line` is like `GET /repos/owner/app`. */
  requests = [];
  faults = [];
  #interruptions = [];

  constructor(repository, schemas) {
    Object.assign(this, { repository, schemas, routes: restRoutes(repository) });
  }

  /**
   * Gives `reply` to the next request whose line matches `pattern`. With `isDone`, the request takes
   * effect all the same. A reply with no status drops the connection.
   */
  interrupt(pattern, reply, { times = 1, isDone = false } = {}) {
    for (let count = 0; count < times; count++)
      this.#interruptions.push({ pattern, reply, isDone });
  }

  async serve(incoming, response) {
    const url = new URL(incoming.url);
    const sent = await text(incoming);
    const request = {
      line: `${incoming.method} ${url.pathname}`,
      host: url.host,
      token: incoming.headers.authorization?.split(" ")[1],
      body: sent && JSON.parse(sent),
    };
    this.requests.push(request);
    const at = this.#interruptions.findIndex(({ pattern }) => pattern.test(request.line));
    const [interruption] = at < 0 ? [] : this.#interruptions.splice(at, 1);
    const answer =
      (!interruption || interruption.isDone) &&
      (await this.#answer(request, url).catch((error) => {
        this.faults.push(error.message);
        return { status: 400, json: { message: error.message } };
      }));
    const { status, json, text: plain, headers } = interruption?.reply ?? answer;
    if (!status) return response.destroy();
    const type = json ? "application/json; charset=utf-8" : "text/plain";
    response.writeHead(status, { "content-type": type, ...headers });
    response.end(json ? JSON.stringify(json) : plain);
  }

  async #answer({ line, host, token, body }, url) {
    if (host === "logs.localhost") {
      const run = this.repository.checkRuns.find(({ id }) => `/${id}` === url.pathname);
      return { status: 200, text: run.log };
    }
    if (host !== `api.${HOST}`) throw new Error(`A request went to ${host}`);
    const user = Object.keys(this.tokens).find((name) => this.tokens[name] === token);
    if (!user) return { status: 401, json: { message: "Bad credentials" } };
    if (line === "POST /graphql") {
      const json = await this.schemas.execute(body, graphqlRoot(this.repository, user));
      return { status: 200, json };
    }
    for (const [route, handle] of Object.entries(this.routes)) {
      const match = line.match(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
      if (!match) continue;
      this.schemas.checkRequest(route, url.searchParams, body);
      const {
        status = 200,
        json,
        headers,
      } = handle({ ...match.groups, url, body, user }) || {
        status: 404,
        json: { message: "Not Found" },
      };
      return { status, headers, json: this.schemas.reply(route, status, json) };
    }
    throw new Error(`The mock has no route for ${line}`);
  }
}
