// The forge port for GitHub and GitHub Enterprise.
import * as z from "zod";
import { oneLine } from "../../text/clip.ts";
import type { Api, ApiRequest } from "../api.ts";
import { nullIf } from "../errors.ts";
import {
  type CiCheck,
  type CommitStatus,
  type Dependency,
  type Forge,
  type ForgeRepository,
  type Issue,
  LOG_END_BYTES,
  type Login,
  type NewPullRequest,
  ownerOf,
  sameName,
  type Thread,
} from "../forge.ts";
import { repositorySchema } from "../repository-schema.ts";
import { Graphql } from "./graphql.ts";
import * as schemas from "./schemas.ts";

const MAX_STATUS_DESCRIPTION = 140;
const STATUS_STATES = { pending: "pending", passed: "success", failed: "failure" };

export class GitHub implements Forge {
  readonly name = "GitHub";
  readonly repository: ForgeRepository;
  readonly source: ForgeRepository;
  readonly #api: Api;
  readonly #graphql: Graphql;
  readonly #path: string;

  private constructor(api: Api, repository: ForgeRepository, source: ForgeRepository) {
    this.#api = api;
    this.#graphql = new Graphql(api, repository.name);
    this.#path = `repos/${repository.name}`;
    this.repository = repository;
    this.source = source;
  }

  static async open(api: Api, target: string, source: string): Promise<GitHub> {
    const read = (name: string) => api.get(repositorySchema, `repos/${name}`);
    const repository = await read(target);
    return new GitHub(api, repository, source === target ? repository : await read(source));
  }

  user() {
    return this.#graphql.viewer();
  }

  /** `permission` is the base level, so maintainers and custom roles are covered. */
  async mayPush(login: Login) {
    if (!login) return false;
    const path = `${this.#path}/collaborators/${encodeURIComponent(login)}/permission`;
    const answer = await this.#api
      .get(z.object({ permission: z.string() }), path)
      .catch(nullIf("not-found"));
    return answer?.permission === "write" || answer?.permission === "admin";
  }

  async findPull(branch: string) {
    const query = new URLSearchParams({ head: this.#head(branch), state: "all" });
    const pulls = (await this.#list(z.array(schemas.listedPull), `pulls?${query}`))
      .filter(
        ({ head }) =>
          head.ref === branch && sameName(head.repo?.full_name ?? null, this.source.name),
      )
      .sort((a, b) => b.number - a.number);
    const found = pulls.find(({ state }) => state === "open") ?? pulls[0];
    return found ? this.pull(found.number) : null;
  }

  async pull(number: number) {
    return schemas.toPullRequest(await this.#rawPull(number));
  }

  #rawPull(number: number) {
    return this.#api.get(schemas.pull, `${this.#path}/pulls/${number}`);
  }

  async openPull({ branch, base, title, body, isDraft }: NewPullRequest) {
    const { source, repository } = this;
    // The owner's name does not identify a fork that is in the same organisation.
    const isSibling = source.name !== repository.name && ownerOf(source) === ownerOf(repository);
    const from = isSibling
      ? { head: branch, head_repo: source.name }
      : { head: this.#head(branch) };
    const created = await this.#api.json(schemas.pull, {
      method: "POST",
      path: `${this.#path}/pulls`,
      body: { ...from, base, title, body, draft: isDraft },
      isWrite: true,
    });
    return schemas.toPullRequest(created);
  }

  #head(branch: string): string {
    return `${ownerOf(this.source)}:${branch}`;
  }

  async updatePull(number: number, { body, isDraft }: { body?: string; isDraft?: boolean }) {
    if (body !== undefined)
      await this.#api.write("PATCH", `${this.#path}/pulls/${number}`, { body });
    if (isDraft === undefined) return;
    const { node_id, draft } = await this.#rawPull(number);
    if (draft !== isDraft) await this.#graphql.setDraft(node_id, isDraft);
  }

  comments(pull: number) {
    return this.#graphql.comments(pull);
  }

  comment(pull: number, body: string) {
    return this.#api.write("POST", `${this.#path}/issues/${pull}/comments`, { body });
  }

  reply(_pull: number, thread: Thread, body: string) {
    return this.#graphql.reply(thread.id, body);
  }

  async checks(commit: string): Promise<CiCheck[]> {
    const statuses = await this.#list(schemas.statuses, `commits/${commit}/status`);
    const runs = await this.#list(schemas.checkRuns, `commits/${commit}/check-runs?filter=latest`);
    return [
      ...statuses.map(({ id, context, state, description, target_url }) => ({
        id: `status-${id}`,
        name: context,
        commit,
        state,
        description,
        url: target_url || null,
      })),
      ...runs.map(({ id, name, conclusion, output, html_url }) => ({
        id: `run-${id}`,
        name,
        commit,
        state: conclusion,
        description: [output.title, output.summary].filter(Boolean).join("\n"),
        url: html_url || null,
      })),
    ];
  }

  /** A check run from Actions has the id of its job. Another app's log is the run's own text. */
  async checkLog(check: CiCheck) {
    const id = check.id.match(/^run-(\d+)$/)?.[1];
    if (!id) return null;
    const run = await this.#api.get(schemas.checkRunDetails, `${this.#path}/check-runs/${id}`);
    if (run.app?.slug !== "github-actions") return run.output.text.slice(-LOG_END_BYTES) || null;
    return this.#api
      .log(`${this.#path}/actions/jobs/${id}/logs`)
      .catch(nullIf("not-found", "forbidden"));
  }

  setStatus(commit: string, { name, state, description, url }: CommitStatus) {
    return this.#api.write("POST", `${this.#path}/statuses/${commit}`, {
      context: name,
      state: STATUS_STATES[state],
      description: oneLine(description, MAX_STATUS_DESCRIPTION),
      target_url: url,
    });
  }

  async issues(label: string): Promise<Issue[]> {
    // GitHub splits a label's name at commas, so such a label is matched only here.
    const filter = label.includes(",") ? "" : `&labels=${encodeURIComponent(label)}`;
    const listed = await this.#list(schemas.issues, `issues?state=open&direction=asc${filter}`);
    return listed
      .filter((raw) => !raw.pull_request && raw.labels.some((name) => sameName(name, label)))
      .map((raw) => ({
        number: raw.number,
        url: raw.html_url,
        author: raw.user?.login ?? null,
        title: raw.title,
        body: raw.body,
        createdAt: raw.created_at,
      }));
  }

  async isOpen(issue: number) {
    const found = await this.#api
      .get(z.object({ state: z.string() }), `${this.#path}/issues/${issue}`)
      .catch(nullIf("not-found"));
    return found && found.state === "open";
  }

  async dependencies(issue: number): Promise<Dependency[]> {
    // The route is not found on a GitHub Enterprise Server that predates dependencies.
    const route = `issues/${issue}/dependencies/blocked_by`;
    const blockers = await this.#list(schemas.issues, route).catch(nullIf("not-found"));
    return (blockers ?? []).map(({ repository_url, number, state }) => ({
      repository: repository_url.split("/").slice(-2).join("/"),
      number,
      isOpen: state === "open",
    }));
  }

  history(issue: number, label: string) {
    return this.#graphql.history(issue, label);
  }

  /** Takes only the query from each `next` link, so that no answer can choose the next host. */
  #list<Item>(schema: z.ZodType<Item[]>, route: string): Promise<Item[]> {
    const [path, filter] = `${this.#path}/${route}`.split("?");
    const first = [filter, "per_page=100"].filter(Boolean).join("&");
    return this.#api.pages(async (query: string | null) => {
      const request: ApiRequest = {
        method: "GET",
        path: `${path}?${query ?? first}`,
        isWrite: false,
      };
      const reply = await this.#api.send(request);
      const next = reply.headers.get("link")?.match(/<[^<>?]*\?([^<>]*)>;\s*rel="next"/)?.[1];
      return { items: this.#api.parse(schema, request, reply), next: next ?? null };
    });
  }
}
