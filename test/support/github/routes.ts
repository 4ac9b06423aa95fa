// How the mock GitHub answers. Replies hold only the fields that matter; the schemas add the rest.

/** Short lists then span several pages. */
const PAGE_SIZE = 3;
const REPO = "/repos/{owner}/{repo}";

/** Each route gives `{ status, json, text, headers }`, or nothing for 404. */
export function restRoutes(repository) {
  const { host } = repository;
  const named = (name) => ({ full_name: name, html_url: `http://${host}/${name}` });
  const tipOf = (branch) => repository.git("rev-parse", `refs/heads/${branch}`).stdout.trim();

  const listedPull = (item) => ({
    number: item.number,
    node_id: String(item.number),
    html_url: `${repository.url}/pull/${item.number}`,
    state: item.state,
    title: item.title,
    body: item.body || null,
    draft: item.isDraft,
    head: { ref: item.branch, sha: tipOf(item.branch), repo: named(item.source) },
    base: { ref: item.base },
  });
  const pull = (item) => ({
    ...listedPull(item),
    merged: Boolean(item.isMerged),
    mergeable: repository.git("merge-tree", "--write-tree", item.base, item.branch).status === 0,
  });
  const issue = (item) => ({
    number: item.number,
    html_url: `${repository.url}/issues/${item.number}`,
    repository_url: `http://api.${host}/repos/${repository.name}`,
    state: item.state,
    user: { login: item.author.login },
    title: item.title,
    body: item.body || null,
    created_at: item.createdAt,
    labels: item.labels.map((name) => ({ name })),
    ...(item.branch && { pull_request: {} }),
  });
  const checkRun = ({ id, name, conclusion, log, text, summary }) => ({
    id,
    name,
    conclusion,
    status: conclusion ? "completed" : "in_progress",
    app: { slug: log === undefined ? "another-ci" : "github-actions" },
    output: { summary, text },
  });
  const runOf = (id) => repository.checkRuns.find((run) => run.id === Number(id));
  const onCommit = (list, ref) => list.filter(({ commit }) => commit === ref);

  function paged(url, items, wrap = (page) => page) {
    const page = Number(url.searchParams.get("page") ?? 1);
    const next = new URL(url);
    next.searchParams.set("page", page + 1);
    return {
      json: wrap(items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)),
      headers: page * PAGE_SIZE < items.length ? { link: `<${next}>; rel="next"` } : {},
    };
  }

  return {
    [`GET ${REPO}`]({ owner, repo }) {
      const asked = `${owner}/${repo}`;
      const name = asked === repository.name ? asked : repository.otherNames[asked];
      if (name === asked) return { json: { ...named(name), default_branch: "main" } };
      return name && { status: 301, json: {}, headers: { location: `/repos/${name}` } };
    },
    [`GET ${REPO}/collaborators/{username}/permission`]({ username }) {
      const permission = repository.permissions[username];
      return permission && { json: { permission } };
    },
    [`GET ${REPO}/pulls`]({ url }) {
      const isWanted = ({ source, branch }) =>
        branch && `${source.split("/")[0]}:${branch}` === url.searchParams.get("head");
      return paged(url, repository.items.filter(isWanted).map(listedPull).reverse());
    },
    [`POST ${REPO}/pulls`]({ user, body: { head, head_repo, draft, ...fields } }) {
      const [owner, branch] = head_repo ? [head_repo.split("/")[0], head] : head.split(":");
      const known = [repository.name, ...Object.values(repository.otherNames)];
      const source = head_repo ?? known.find((name) => name.startsWith(`${owner}/`));
      if (!known.includes(source) || tipOf(branch).length !== 40)
        return { status: 422, json: { message: "Validation Failed" } };
      const number = repository.openPull(user, { ...fields, branch, source, isDraft: draft });
      return { status: 201, json: pull(repository.item(number)) };
    },
    [`GET ${REPO}/pulls/{pull_number}`]({ pull_number }) {
      const item = repository.item(pull_number);
      return item?.branch && { json: pull(item) };
    },
    [`PATCH ${REPO}/pulls/{pull_number}`]: ({ pull_number, body }) => ({
      json: pull(Object.assign(repository.item(pull_number), body)),
    }),
    [`POST ${REPO}/issues/{issue_number}/comments`]: ({ user, issue_number, body }) => ({
      status: 201,
      json: { id: repository.comment(user, issue_number, body.body) },
    }),
    [`GET ${REPO}/issues`]({ url }) {
      const wanted = url.searchParams.get("labels")?.split(",") ?? [];
      const isWanted = ({ state, labels }) =>
        state === "open" && wanted.every((name) => labels.includes(name));
      return paged(url, repository.items.filter(isWanted).map(issue));
    },
    [`GET ${REPO}/issues/{issue_number}`]({ issue_number }) {
      const item = repository.item(issue_number);
      return item && { json: issue(item) };
    },
    [`GET ${REPO}/issues/{issue_number}/dependencies/blocked_by`]({ url, issue_number }) {
      const { blockers } = repository.item(issue_number);
      return paged(
        url,
        blockers.map((number) => issue(repository.item(number))),
      );
    },
    [`GET ${REPO}/commits/{ref}/status`]({ url, ref }) {
      const all = onCommit(repository.statuses, ref).map(({ commit, ...status }) => status);
      return paged(url, all, (statuses) => ({ statuses }));
    },
    [`POST ${REPO}/statuses/{sha}`]({ sha, body: { context, state, description, target_url } }) {
      if (description.length > 140) return { status: 422 };
      repository.status(sha, context, state, description, target_url);
      return { status: 201, json: {} };
    },
    [`GET ${REPO}/commits/{ref}/check-runs`]({ url, ref }) {
      const all = onCommit(repository.checkRuns, ref).map(checkRun);
      return paged(url, all, (check_runs) => ({ check_runs }));
    },
    [`GET ${REPO}/check-runs/{check_run_id}`]: ({ check_run_id }) => ({
      json: checkRun(runOf(check_run_id)),
    }),
    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ job_id }) => ({
      status: 302,
      headers: { location: `http://logs.localhost/${job_id}` },
    }),
  };
}

/** The root of the GraphQL answers for `user`. */
export function graphqlRoot(repository, user) {
  const connection =
    (items) =>
    ({ after }) => {
      const end = Number(after ?? 0) + PAGE_SIZE;
      const pageInfo = { hasNextPage: end < items.length, endCursor: String(end) };
      return { nodes: items.slice(end - PAGE_SIZE, end), pageInfo };
    };
  const thread = (raw) => ({
    ...raw,
    __typename: "PullRequestReviewThread",
    comments: connection(raw.comments),
  });
  function item({ number }) {
    const raw = repository.item(number);
    if (!raw) throw Object.assign(new Error(`Could not resolve ${number}.`), { type: "NOT_FOUND" });
    return {
      ...raw,
      comments: connection(raw.comments),
      reviews: connection(raw.reviews),
      reviewThreads: connection(raw.threads.map(thread)),
      timelineItems: connection(raw.events),
    };
  }
  const setDraft =
    (isDraft) =>
    ({ input }) =>
      Object.assign(repository.item(input.pullRequestId), { isDraft });

  return {
    viewer: { login: user },
    repository: () => ({
      ...{ id: "1", url: repository.url, name: repository.name.split("/")[1] },
      owner: { __typename: "User", id: "2", login: repository.name.split("/")[0] },
      ...{ issue: item, pullRequest: item },
    }),
    node: ({ id }) => thread(repository.thread(id)),
    convertPullRequestToDraft: setDraft(true),
    markPullRequestReadyForReview: setDraft(false),
    addPullRequestReviewThreadReply({ input }) {
      repository.reply(user, input.pullRequestReviewThreadId, input.body);
      return {};
    },
  };
}
