// The forge port for Gitea and Forgejo.
import * as z from "zod";
import type { Api } from "../api.ts";
import { ForgeError, nullIf } from "../errors.ts";
import {
  type CiCheck,
  type Comment,
  type CommitStatus,
  type Dependency,
  type Forge,
  type ForgeRepository,
  type Issue,
  type IssueEvent,
  type Login,
  type NewPullRequest,
  newestEvent,
  ownerOf,
  sameName,
  type Thread,
} from "../forge.ts";
import { repositorySchema } from "../repository-schema.ts";
import * as schemas from "./schemas.ts";

const { authorOf, listOf, toPullRequest, DRAFT_PREFIX } = schemas;

const PAGE_SIZE = 50;
/** How many of the newest closed pull requests are searched for a branch's. */
const CLOSED_PULLS_SEARCHED = 200;
const STATUS_STATES = { pending: "pending", passed: "success", failed: "failure" };
const VERDICTS: Record<string, "approved" | "changes-requested" | "commented"> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changes-requested",
  COMMENT: "commented",
};

export class Gitea implements Forge {
  readonly name = "Gitea";
  readonly repository: ForgeRepository;
  readonly source: ForgeRepository;
  readonly #api: Api;
  readonly #path: string;

  private constructor(api: Api, repository: ForgeRepository, source: ForgeRepository) {
    this.#api = api;
    this.#path = `api/v1/repos/${repository.name}`;
    this.repository = repository;
    this.source = source;
  }

  static async open(api: Api, target: string, source: string): Promise<Gitea> {
    const read = (name: string) => api.get(repositorySchema, `api/v1/repos/${name}`);
    const repository = await read(target);
    return new Gitea(api, repository, source === target ? repository : await read(source));
  }

  async user() {
    return (await this.#api.get(z.object({ login: z.string() }), "api/v1/user")).login;
  }

  async mayPush(login: Login) {
    if (!login) return false;
    const path = `${this.#path}/collaborators/${encodeURIComponent(login)}/permission`;
    try {
      const answer = await this.#api
        .get(z.object({ permission: z.string() }), path)
        .catch(nullIf("not-found"));
      return ["write", "admin", "owner"].includes(answer?.permission ?? "");
    } catch (error) {
      nullIf("forbidden")(error);
      return this.#isAssignable(login);
    }
  }

  /**
   * Only a repository's administrators may ask about another user. In a person's repository, those
   * who can be assigned are those who may push. In an organisation's, they include readers too.
   */
  async #isAssignable(login: string): Promise<boolean> {
    const assignable = await this.#api.get(listOf(schemas.user), `${this.#path}/assignees`);
    if (!assignable.some((each) => sameName(each, login))) return false;
    const teams = await this.#api.get(z.unknown(), `${this.#path}/teams`).then(
      () => "listed",
      nullIf("refused"), // Gitea answers 405 if the owner is not an organisation.
    );
    if (!teams) return true;
    throw new ForgeError(
      "forbidden",
      `Gitea tells only an administrator of ${this.repository.name} whether ${login} may push; put an administrator's token in GITEA_TOKEN.`,
    );
  }

  async findPull(branch: string) {
    const isWanted = ({ head }: z.infer<typeof schemas.pull>) =>
      head.label === branch && sameName(head.repo?.full_name ?? null, this.source.name);
    const search = (query: string, limit = Infinity) =>
      this.#list(
        listOf(schemas.pull),
        `pulls?${query}`,
        (page, count) => page.some(isWanted) || count >= limit,
      );
    const found =
      (await search("state=open")).find(isWanted) ??
      (await search("state=closed&sort=recentupdate", CLOSED_PULLS_SEARCHED))
        .filter(isWanted)
        .sort((a, b) => b.number - a.number)[0];
    return found ? this.pull(found.number) : null;
  }

  async pull(number: number) {
    return toPullRequest(await this.#api.get(schemas.pull, `${this.#path}/pulls/${number}`));
  }

  async openPull({ branch, base, title, body, isDraft }: NewPullRequest) {
    const isFork = this.source.name !== this.repository.name;
    const head = isFork ? `${ownerOf(this.source)}:${branch}` : branch;
    const created = await this.#api.json(schemas.pull, {
      method: "POST",
      path: `${this.#path}/pulls`,
      body: { head, base, body, title: markedTitle(title, isDraft) },
      isWrite: true,
    });
    return toPullRequest(created);
  }

  async updatePull(number: number, { body, isDraft }: { body?: string; isDraft?: boolean }) {
    const title =
      isDraft === undefined ? undefined : markedTitle((await this.pull(number)).title, isDraft);
    // The route for issues changes only what it is given, and serves pull requests too.
    await this.#api.write("PATCH", `${this.#path}/issues/${number}`, { body, title });
  }

  async comments(pull: number) {
    const plain = await this.#list(listOf(schemas.comment), `issues/${pull}/comments`);
    const all = plain.map((raw): Comment => ({ kind: "comment", ...postOf("comment", raw) }));
    for (const review of await this.#list(listOf(schemas.review), `pulls/${pull}/reviews`)) {
      const verdict = VERDICTS[review.state];
      if (!verdict) continue; // It is a request for a review, or has not been submitted.
      all.push({
        kind: "review",
        ...postOf("review", { ...review, created_at: review.submitted_at }),
        verdict: review.dismissed ? "dismissed" : verdict,
      });
      if (review.comments_count > 0) all.push(...(await this.#lineComments(pull, review)));
    }
    return all.sort((a, b) => a.createdAt - b.createdAt);
  }

  async #lineComments(pull: number, review: z.infer<typeof schemas.review>): Promise<Comment[]> {
    const path = `${this.#path}/pulls/${pull}/reviews/${review.id}/comments`;
    const comments = await this.#api.get(listOf(schemas.lineComment), path);
    // Gitea has no ids for threads. It shows the comments on one line together.
    const threadOf = (raw: z.infer<typeof schemas.lineComment>) =>
      `${raw.path}:${raw.position || -raw.original_position}`;
    const resolved = new Set(comments.filter((raw) => raw.resolver).map(threadOf));
    return comments
      .sort((a, b) => a.id - b.id)
      .map((raw) => ({
        kind: "line",
        ...postOf("line", raw),
        thread: {
          id: threadOf(raw),
          path: raw.path,
          line: raw.position || raw.original_position || null,
          side: raw.original_position && !raw.position ? "old" : "new",
          isResolved: resolved.has(threadOf(raw)),
          isOutdated: review.stale ? null : false,
        },
      }));
  }

  comment(pull: number, body: string) {
    return this.#api.write("POST", `${this.#path}/issues/${pull}/comments`, { body });
  }

  /** Gitea has no route for replies, so this is a review with one comment on the same line. */
  reply(pull: number, { path, line, side }: Thread, body: string) {
    return this.#api.write("POST", `${this.#path}/pulls/${pull}/reviews`, {
      event: "COMMENT",
      comments: [{ path, body, [`${side}_position`]: line ?? 0 }],
    });
  }

  async checks(commit: string) {
    const statuses = await this.#list(schemas.statuses, `commits/${commit}/status`);
    return statuses.map(
      (raw): CiCheck => ({
        id: `status-${raw.id}`,
        name: raw.context,
        commit,
        state: raw.status,
        description: raw.description,
        url: raw.target_url || null,
      }),
    );
  }

  /** A status from Gitea Actions links to its job's page. The link itself is never fetched. */
  async checkLog({ url, commit }: CiCheck) {
    const [page, runPage] = url?.match(/(\/actions\/runs\/\d+)\/jobs\/\d+$/) ?? [];
    if (!page || !runPage) return null;
    const read = async () => {
      const runs = await this.#list(schemas.runs, `actions/runs?head_sha=${commit}`);
      const run = runs.find(({ html_url }) => html_url.endsWith(runPage));
      const jobs = run ? await this.#list(schemas.jobs, `actions/runs/${run.id}/jobs`) : [];
      const job = jobs.find(({ html_url }) => html_url.endsWith(page));
      return job ? this.#api.log(`${this.#path}/actions/jobs/${job.id}/logs`) : null;
    };
    return read().catch(nullIf("not-found", "forbidden", "unreadable"));
  }

  setStatus(commit: string, { name, state, description, url }: CommitStatus) {
    return this.#api.write("POST", `${this.#path}/statuses/${commit}`, {
      context: name,
      state: STATUS_STATES[state],
      description,
      target_url: url,
    });
  }

  async issues(label: string): Promise<Issue[]> {
    // Gitea ignores a label that it does not know, and splits a name at commas, so filter here too.
    const filter = label.includes(",") ? "" : `&labels=${encodeURIComponent(label)}`;
    const issues = await this.#list(
      listOf(schemas.issue),
      `issues?state=open&type=issues${filter}`,
    );
    return issues
      .filter(({ labels }) => labels?.some(({ name }) => sameName(name, label)))
      .sort((a, b) => a.number - b.number)
      .map((raw) => ({
        number: raw.number,
        url: raw.html_url,
        author: authorOf(raw),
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
    // The route is not found if the repository has dependencies turned off.
    const blockers = await this.#list(listOf(schemas.issue), `issues/${issue}/dependencies`).catch(
      nullIf("not-found"),
    );
    return (blockers ?? []).map(({ repository, number, state }) => ({
      repository: repository.full_name,
      number,
      isOpen: state === "open",
    }));
  }

  async history(issue: number, label: string) {
    const timeline = await this.#list(listOf(schemas.timelineEvent), `issues/${issue}/timeline`);
    const eventsOf = (wanted: (event: (typeof timeline)[number]) => boolean) =>
      timeline.filter(wanted).map((event) => ({ by: event.user, at: event.created_at }));
    const labellings = eventsOf(
      (event) =>
        event.type === "label" && event.body === "1" && sameName(event.label?.name ?? null, label),
    );
    const renames = eventsOf(({ type }) => type === "change_title");
    return {
      labelled: newestEvent(labellings),
      edited: newestEvent([...renames, ...(await this.#bodyEdits(issue))]),
    };
  }

  /**
   * The API does not tell when a body was edited. The issue's page does, through a route that
   * ignores tokens. Where that is closed, any change to the issue has to count as an edit.
   */
  async #bodyEdits(issue: number): Promise<IssueEvent[]> {
    const path = `${this.repository.name}/issues/${issue}/content-history/list?comment_id=0`;
    const history = await this.#api
      .get(schemas.contentHistory, path)
      .catch(nullIf("not-found", "forbidden", "unauthorized", "refused", "unreadable"));
    const last = history?.results?.sort((a, b) => a.value - b.value).at(-1);
    if (history && !last) return [];
    const at = Date.parse(last?.name.match(/.* datetime="([^"]+)"/s)?.[1] ?? "");
    if (at) return [{ by: last?.name.match(/<strong>([\w.-]+)/)?.[1] ?? null, at }];
    const { updated_at } = await this.#api.get(schemas.issue, `${this.#path}/issues/${issue}`);
    return [{ by: null, at: updated_at }];
  }

  /**
   * Reads until a page brings nothing new. Gitea's headers cannot be relied on to mark the end: some
   * routes send none, some count only the page, and some send the whole list as every page.
   */
  #list<Item extends { id: number }>(
    schema: z.ZodType<Item[]>,
    route: string,
    isEnough?: (page: Item[], count: number) => boolean,
  ): Promise<Item[]> {
    const path = `${this.#path}/${route}${route.includes("?") ? "&" : "?"}limit=${PAGE_SIZE}`;
    const seen = new Set<number>();
    return this.#api.pages<Item, number>(async (cursor) => {
      const page = cursor ?? 1;
      const listed = await this.#api.get(schema, `${path}&page=${page}`);
      const items = listed.filter(({ id }) => !seen.has(id));
      for (const { id } of items) seen.add(id);
      return { items, next: items.length === 0 || isEnough?.(items, seen.size) ? null : page + 1 };
    });
  }
}

function markedTitle(title: string, isDraft: boolean): string {
  return (isDraft ? "WIP: " : "") + title.replace(DRAFT_PREFIX, "");
}

function postOf(kind: string, raw: z.infer<typeof schemas.comment>) {
  return {
    id: `${kind}-${raw.id}`,
    url: raw.html_url,
    author: authorOf(raw),
    body: raw.body,
    createdAt: raw.created_at,
    editedAt: raw.updated_at > raw.created_at ? raw.updated_at : null,
  };
}
