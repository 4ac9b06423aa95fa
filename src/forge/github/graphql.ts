// What only GitHub's GraphQL API offers: threads, edit times and drafts.
import * as z from "zod";
import { type Api, timestamp } from "../api.ts";
import {
  type Comment,
  type IssueHistory,
  type Login,
  newestEvent,
  sameName,
  type Thread,
} from "../forge.ts";

const ACTOR = "{ __typename login }";
const POST = `id url body createdAt lastEditedAt author ${ACTOR}`;
const PAGE_INFO = "pageInfo { hasNextPage endCursor }";

/** GraphQL gives a bot the name of its app, which a person may have too. REST adds `[bot]`. */
const actor = z
  .object({ __typename: z.string(), login: z.string() })
  .nullable()
  .transform((raw): Login => raw && raw.login + (raw.__typename === "Bot" ? "[bot]" : ""));

const post = z.object({
  id: z.string(),
  url: z.string(),
  body: z.string(),
  createdAt: timestamp,
  lastEditedAt: timestamp.nullable(),
  author: actor,
});
const review = post.extend({ state: z.string(), submittedAt: timestamp.nullable() });
const lineComment = post.extend({ state: z.string() });

const pageOf = <Item>(item: z.ZodType<Item>) =>
  z
    .object({
      nodes: z.array(item),
      pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
    })
    .transform(({ nodes, pageInfo }) => ({
      items: nodes,
      next: pageInfo.hasNextPage ? pageInfo.endCursor : null,
    }));

const thread = z.object({
  id: z.string(),
  path: z.string(),
  line: z.number().nullable(),
  originalLine: z.number().nullable(),
  diffSide: z.string(),
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  comments: pageOf(lineComment),
});

const issueEvent = z.object({
  createdAt: timestamp,
  actor,
  /** Absent if the event is a change of title. */
  label: z.object({ name: z.string() }).optional(),
});

const VERDICTS: Record<string, Extract<Comment, { kind: "review" }>["verdict"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes-requested",
  COMMENTED: "commented",
  DISMISSED: "dismissed",
};

export class Graphql {
  readonly #api: Api;
  readonly #repository: string;

  constructor(api: Api, repository: string) {
    this.#api = api;
    this.#repository = repository;
  }

  /** Unlike REST's `/user`, this also answers for the token of an app or a workflow. */
  async viewer(): Promise<string> {
    const schema = z.object({ viewer: z.object({ login: z.string() }) });
    return (await this.#send(schema, "query { viewer { login } }", {})).viewer.login;
  }

  async setDraft(id: string, isDraft: boolean): Promise<void> {
    const name = isDraft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
    const query = `mutation($id: ID!) { ${name}(input: { pullRequestId: $id }) { clientMutationId } }`;
    await this.#send(z.object({}), query, { id });
  }

  async reply(id: string, body: string): Promise<void> {
    const query = `mutation($id: ID!, $body: String!) {
      addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: $id, body: $body }) {
        clientMutationId
      }
    }`;
    await this.#send(z.object({}), query, { id, body });
  }

  async comments(pull: number): Promise<Comment[]> {
    const list = <Item>(item: z.ZodType<Item>, field: string, fields: string) =>
      this.#list(item, "pullRequest", pull, `${field}(first: 100, after: $after)`, fields);
    const all = (await list(post, "comments", POST)).map(
      (raw): Comment => ({ kind: "comment", ...postOf(raw) }),
    );
    for (const raw of await list(review, "reviews", `${POST} state submittedAt`)) {
      const verdict = VERDICTS[raw.state];
      if (verdict && raw.submittedAt)
        all.push({ kind: "review", ...postOf(raw), createdAt: raw.submittedAt, verdict });
    }
    const threadFields = `id path line originalLine diffSide isResolved isOutdated
      comments(first: 100) { ${PAGE_INFO} nodes { ${POST} state } }`;
    for (const raw of await list(thread, "reviewThreads", threadFields))
      all.push(...(await this.#lineComments(raw)));
    return all.sort((a, b) => a.createdAt - b.createdAt);
  }

  async #lineComments(raw: z.infer<typeof thread>): Promise<Comment[]> {
    const { id, path, isResolved, isOutdated } = raw;
    const side = raw.diffSide === "LEFT" ? "old" : "new";
    const line = raw.line ?? raw.originalLine;
    const thread: Thread = { id, path, line, side, isResolved, isOutdated };
    const query = `query($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReviewThread {
      comments(first: 100, after: $after) { ${PAGE_INFO} nodes { ${POST} state } }
    } } }`;
    const schema = z.object({ node: z.object({ comments: pageOf(lineComment) }) });
    const comments = await this.#api.pages(async (after: string | null) =>
      after ? (await this.#send(schema, query, { id, after })).node.comments : raw.comments,
    );
    return comments
      .filter(({ state }) => state !== "PENDING")
      .map((comment) => ({ kind: "line", ...postOf(comment), thread }));
  }

  async history(issue: number, label: string): Promise<IssueHistory> {
    const events = await this.#list(
      issueEvent,
      "issue",
      issue,
      "timelineItems(first: 100, after: $after, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT])",
      `... on LabeledEvent { createdAt actor ${ACTOR} label { name } }
       ... on RenamedTitleEvent { createdAt actor ${ACTOR} }`,
    );
    const { lastEditedAt, editor } = await this.#read(
      z.object({ lastEditedAt: timestamp.nullable(), editor: actor }),
      "issue",
      issue,
      `lastEditedAt editor ${ACTOR}`,
    );
    const eventsOf = (wanted: (event: (typeof events)[number]) => boolean) =>
      events.filter(wanted).map((event) => ({ by: event.actor, at: event.createdAt }));
    const bodyEdits = lastEditedAt ? [{ by: editor, at: lastEditedAt }] : [];
    return {
      labelled: newestEvent(eventsOf((event) => sameName(event.label?.name ?? null, label))),
      edited: newestEvent([...eventsOf((event) => !event.label), ...bodyEdits]),
    };
  }

  /** Reads every page of one of the lists that an issue or a pull request has. */
  #list<Item>(
    item: z.ZodType<Item>,
    type: "issue" | "pullRequest",
    number: number,
    list: string,
    fields: string,
  ): Promise<Item[]> {
    const schema = z.object({ list: pageOf(item) });
    const selection = `list: ${list} { ${PAGE_INFO} nodes { ${fields} } }`;
    return this.#api.pages(
      async (after: string | null) =>
        (await this.#read(schema, type, number, selection, { after })).list,
    );
  }

  async #read<Answer>(
    schema: z.ZodType<Answer>,
    type: "issue" | "pullRequest",
    number: number,
    selection: string,
    page?: { after: string | null },
  ): Promise<Answer> {
    const [owner, name] = this.#repository.split("/");
    const query = `query($owner: String!, $name: String!, $number: Int!${page ? ", $after: String" : ""}) {
      repository(owner: $owner, name: $name) { item: ${type}(number: $number) { ${selection} } }
    }`;
    const whole = z.object({ repository: z.object({ item: schema }) });
    return (await this.#send(whole, query, { owner, name, number, ...page })).repository.item;
  }

  async #send<Answer>(schema: z.ZodType<Answer>, query: string, variables: object) {
    const { data } = await this.#api.json(z.object({ data: schema }), {
      method: "POST",
      path: "graphql",
      body: { query, variables },
      isWrite: query.startsWith("mutation"),
    });
    return data;
  }
}

function postOf({ id, url, author, body, createdAt, lastEditedAt }: z.infer<typeof post>) {
  return { id, url, author, body, createdAt, editedAt: lastEditedAt };
}
