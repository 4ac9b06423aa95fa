// What proctor needs from a forge, in terms that fit GitHub and Gitea alike. Every method rejects
// with a `ForgeError`. Titles, bodies and logs were written by other people, and are only data.

export interface Forge {
  /** The forge's name, for messages. */
  readonly name: "GitHub" | "Gitea";
  /** The repository that holds the issues and pull requests. */
  readonly repository: ForgeRepository;
  /** The repository that branches are pushed to. It is `repository`, or a fork of it. */
  readonly source: ForgeRepository;

  /** The login of the user whom proctor acts as. */
  user(): Promise<string>;
  /** Whether a user may push to `repository`. False for a user who does not exist. */
  mayPush(login: Login): Promise<boolean>;

  /** The open pull request from a branch of `source`, or else the newest closed one, or null. */
  findPull(branch: string): Promise<PullRequest | null>;
  pull(number: number): Promise<PullRequest>;
  openPull(pull: NewPullRequest): Promise<PullRequest>;
  updatePull(number: number, change: { body?: string; isDraft?: boolean }): Promise<void>;

  /** A pull request's comments, submitted reviews and line comments, oldest first. */
  comments(pull: number): Promise<Comment[]>;
  comment(pull: number, body: string): Promise<void>;
  /** Adds a comment to the thread that a line comment is in. */
  reply(pull: number, thread: Thread, body: string): Promise<void>;

  /** The newest result of each CI check on a commit. It includes those from `setStatus`. */
  checks(commit: string): Promise<CiCheck[]>;
  /** The end of a check's log. Null if the forge holds none, as when CI runs elsewhere. */
  checkLog(check: CiCheck): Promise<string | null>;
  /** Sets a commit status, in place of any earlier one with that name. */
  setStatus(commit: string, status: CommitStatus): Promise<void>;

  /** The open issues that have a label, oldest first. */
  issues(label: string): Promise<Issue[]>;
  /** Whether an issue or a pull request is open. Null if there is none with that number. */
  isOpen(issue: number): Promise<boolean | null>;
  /** The issues that the forge records as blocking this one. */
  dependencies(issue: number): Promise<Dependency[]>;
  history(issue: number, label: string): Promise<IssueHistory>;
}

/** Null if the account is unknown or has been deleted. */
export type Login = string | null;
/** Milliseconds since 1970. Forges give whole seconds, so equal times do not show an order. */
type Time = number;

export interface ForgeRepository {
  /** `owner/name` as it is now, which may differ from the remote's after a rename or transfer. */
  name: string;
  url: string;
  defaultBranch: string;
}

export interface NewPullRequest {
  branch: string;
  base: string;
  title: string;
  body: string;
  isDraft: boolean;
}

export interface PullRequest extends NewPullRequest {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  /** The commit at the tip of `branch`. It can lag a moment behind a push. */
  head: string;
  /**
   * Whether it conflicts with `base`. Null if the forge does not say. Gitea also answers true while
   * it is still finding out, so confirm a conflict with git before acting on it.
   */
  hasConflict: boolean | null;
}

export type Comment = {
  /** Unique among the comments of a pull request, whatever their kind. */
  id: string;
  url: string;
  author: Login;
  body: string;
  createdAt: Time;
  /** Null if it was never edited. On Gitea, resolving a thread can also move this time. */
  editedAt: Time | null;
} & (
  | { kind: "comment" }
  | { kind: "review"; verdict: "approved" | "changes-requested" | "commented" | "dismissed" }
  | { kind: "line"; thread: Thread }
);

/** A conversation about one place in a pull request's diff. */
export interface Thread {
  id: string;
  path: string;
  /** Null if the thread is about the whole file. */
  line: number | null;
  /** Whether `line` counts in the file as the base has it, or as the pull request has it. */
  side: "old" | "new";
  isResolved: boolean;
  /** Whether the line has changed since. Null if the forge knows only that the branch has. */
  isOutdated: boolean | null;
}

export interface CiCheck {
  /** Changes when the check is run or reported again. */
  id: string;
  name: string;
  commit: string;
  /** `neutral` is a check that ended with no verdict, such as one that was skipped. */
  state: "pending" | "passed" | "failed" | "neutral";
  /** What the check says about its result. */
  description: string;
  url: string | null;
}

export interface CommitStatus {
  name: string;
  state: "pending" | "passed" | "failed";
  description: string;
  url?: string;
}

export interface Issue {
  number: number;
  url: string;
  author: Login;
  title: string;
  body: string;
  createdAt: Time;
}

export interface Dependency {
  /** `owner/name`. An issue can be blocked by one in another repository. */
  repository: string;
  number: number;
  isOpen: boolean;
}

export interface IssueEvent {
  by: Login;
  at: Time;
}

export interface IssueHistory {
  /** The last time that the label was applied. Null if the forge has no record of that. */
  labelled: IssueEvent | null;
  /**
   * The last edit of the title or body. Null if there was none. Gitea hides the edits of a private
   * repository's issues. There, this is the issue's last change of any kind, by an unknown user.
   */
  edited: IssueEvent | null;
}

/** The most that `checkLog` returns. */
export const LOG_END_BYTES = 32 * 1024;

/** Forges ignore case in the names of users, repositories and labels. */
export const sameName = (a: Login, b: Login) => a !== null && a.toLowerCase() === b?.toLowerCase();

export const ownerOf = ({ name }: ForgeRepository) => name.slice(0, name.indexOf("/"));

export function newestEvent(events: IssueEvent[]): IssueEvent | null {
  return events.toSorted((a, b) => a.at - b.at).at(-1) ?? null;
}
