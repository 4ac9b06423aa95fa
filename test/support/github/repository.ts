// What the mock GitHub knows about its repository, and what people do in it. The methods are those
// of the Gitea helper, with a few more for what only GitHub has.
import { spawnSync } from "node:child_process";

const STATES = {
  approved: "APPROVED",
  "changes-requested": "CHANGES_REQUESTED",
  commented: "COMMENTED",
};

const now = () => new Date().toISOString().replace(/\.\d+/, "");

export class GitHubRepository {
  name = "owner/app";
  /** Other names that GitHub knows: each leads to the repository's present name, or to a fork's. */
  otherNames = {};
  permissions = { owner: "admin", maintainer: "write", stranger: "read" };
  /** Issues and pull requests, which share their numbers. A pull request has a `branch`. */
  items = [];
  statuses = [];
  checkRuns = [];
  #lastId = 0;

  /** `bare` is the folder of the git repository. */
  constructor(host, bare) {
    Object.assign(this, { host, bare });
  }

  get url() {
    return `http://${this.host}/${this.name}`;
  }

  git(...args) {
    return spawnSync("git", args, { cwd: this.bare, encoding: "utf8" });
  }

  item(number) {
    return this.items[number - 1];
  }

  #post(user, body) {
    const id = ++this.#lastId;
    const author = { __typename: "User", login: user };
    return { id, url: `${this.url}#${id}`, author, body, createdAt: now(), lastEditedAt: null };
  }

  openIssue(user, title, body = "") {
    const lists = { labels: [], events: [], blockers: [], comments: [], reviews: [], threads: [] };
    const number = this.items.length + 1;
    return this.items.push({ ...this.#post(user, body), ...lists, number, title, state: "open" });
  }

  /** `fields` has `branch`, `base`, `isDraft`, and `source`, the repository that holds the branch. */
  openPull(user, { title, body, ...fields }) {
    const number = this.openIssue(user, title, body);
    Object.assign(this.item(number), fields);
    return number;
  }

  #record(number, type, user, fields) {
    const { author: actor, createdAt } = this.#post(user);
    this.item(number).events.push({ __typename: type, actor, createdAt, ...fields });
  }

  editIssue(user, number, change) {
    const item = Object.assign(this.item(number), change);
    if ("title" in change) this.#record(number, "RenamedTitleEvent", user);
    if ("body" in change)
      Object.assign(item, { lastEditedAt: now(), editor: this.#post(user).author });
  }

  label(user, number, name) {
    this.item(number).labels.push(name);
    this.#record(number, "LabeledEvent", user, { label: { name } });
  }

  block(number, blocker) {
    this.item(number).blockers.push(blocker);
  }

  comment(user, number, body) {
    const comment = this.#post(user, body);
    this.item(number).comments.push(comment);
    return comment.id;
  }

  editComment(_user, id, body) {
    const comment = this.items.flatMap(({ comments }) => comments).find((each) => each.id === id);
    Object.assign(comment, { body, lastEditedAt: now() });
  }

  review(user, number, { verdict, body = "", lines = [] }) {
    const { reviews, threads } = this.item(number);
    const state = STATES[verdict] ?? "PENDING";
    reviews.push({ ...this.#post(user, body), state, submittedAt: verdict ? now() : null });
    for (const { path, line, body } of lines)
      threads.push({
        ...{ id: `thread-${++this.#lastId}`, path, line, originalLine: line, diffSide: "RIGHT" },
        ...{ isResolved: false, isOutdated: false },
        comments: [{ ...this.#post(user, body), state: verdict ? "SUBMITTED" : "PENDING" }],
      });
  }

  thread(id) {
    return this.items.flatMap(({ threads }) => threads).find((thread) => thread.id === id);
  }

  reply(user, threadId, body) {
    this.thread(threadId).comments.push({ ...this.#post(user, body), state: "SUBMITTED" });
  }

  resolve(_user, { thread }) {
    this.thread(thread.id).isResolved = true;
  }

  status(commit, context, state, description = "", target_url = null) {
    this.statuses = this.statuses.filter((old) => old.commit !== commit || old.context !== context);
    this.statuses.push({ id: ++this.#lastId, commit, context, state, description, target_url });
  }

  /** With a `log`, it is a job of GitHub Actions. `conclusion` is null while it is running. */
  checkRun(commit, name, conclusion, { log, text = null, summary = null } = {}) {
    this.checkRuns.push({ id: ++this.#lastId, commit, name, conclusion, log, text, summary });
  }

  close(number) {
    this.item(number).state = "closed";
  }

  /** Marks the pull request as merged, and leaves its base where it is. */
  merge(number) {
    Object.assign(this.item(number), { state: "closed", isMerged: true });
  }

  rename(name, owner = "owner") {
    this.otherNames[this.name] = `${owner}/${name}`;
    this.name = `${owner}/${name}`;
  }
}
