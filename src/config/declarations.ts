// Every setting, declared once. The schema of proctor.toml, the `Settings` type, the defaults and
// the flags of `proctor run` all come from here. `--help` loads this file, so it imports no code.
import type * as z from "zod";
import type { ValueTypes } from "./schema.ts";

/** One setting. A setting named `checkTimeout` is `check-timeout` as a key and as a flag. */
export interface SettingDeclaration {
  /** Picks the schema of the value. It is a function so that zod is loaded only to validate. */
  type(types: ValueTypes): z.ZodType;
  /** Written as in proctor.toml. A default that is text or a number is added to the help. */
  default?: unknown;
  /** The flag's help. A setting with no help has no flag, and is set only in proctor.toml. */
  help?: string;
  /** The name of the flag's value in the help, such as `n` in `--jobs <n>`. A switch has none. */
  value?: string;
  /** The flag's short form, such as `-j`. */
  short?: string;
  /** The flag may be given several times, which makes a list. */
  repeatable?: true;
  /** The help of `--no-NAME`, if the setting has that flag. */
  offHelp?: string;
  /** A resumed run keeps this flag until `--no-NAME` is given. See remembered.ts. */
  remembered?: true;
}

type Declarations = Record<string, SettingDeclaration>;

const AGENTS = {
  agent: {
    type: (t) => t.name,
    value: "name",
    help: "claude, codex, opencode, gemini or one from proctor.toml (default: the first on PATH)",
  },
  agentCmd: { type: (t) => t.name, value: "command", help: "use this shell command as the agent" },
  agents: { type: (t) => t.agents, default: {} },
  jobs: { type: (t) => t.whole(256), default: 4, short: "-j", value: "n", help: "agents at once" },
  attempts: { type: (t) => t.whole(100), default: 3, value: "n", help: "attempts for each step" },
  fallback: {
    type: (t) => t.texts,
    default: [],
    value: "agent",
    repeatable: true,
    help: "use this agent during a usage limit; repeatable",
  },
  fanout: {
    type: (t) => t.oneOf("squad", "native"),
    default: "squad",
    value: "mode",
    help: "squad: an agent a step; native: one agent's subagents",
  },
} satisfies Declarations;

const VERIFICATION = {
  check: {
    type: (t) => t.texts,
    value: "command",
    repeatable: true,
    remembered: true,
    help: "every landing must pass it; repeatable (default: the project's tests)",
    offHelp: "run no plan-wide check, and forget an earlier --check",
  },
  finalCheck: {
    type: (t) => t.texts,
    default: [],
    value: "command",
    repeatable: true,
    remembered: true,
    help: "only the final tip must pass it; repeatable",
    offHelp: "run no final check, and forget an earlier --final-check",
  },
  setup: {
    type: (t) => t.text.trim(),
    value: "command",
    help: "prepare each worktree with this command (default: install from the lockfile)",
  },
  setupInputs: { type: (t) => t.texts, default: [] },
  copy: { type: (t) => t.texts, default: [] },
  hidden: { type: (t) => t.texts, default: [] },
  env: { type: (t) => t.variables, default: {} },
  services: { type: (t) => t.services, default: {} },
  verifyJobs: {
    type: (t) => t.whole(256),
    value: "n",
    help: "checks at once (default: the same as --jobs)",
  },
  testEdits: {
    type: (t) => t.oneOf("review", "allow"),
    default: "review",
    value: "mode",
    help: "review or allow edits to passing tests",
  },
  guards: { type: (t) => t.guards, default: {} },
  reviewer: {
    type: (t) => t.name,
    value: "agent",
    remembered: true,
    help: "let this agent read each change, and refuse it",
    offHelp: "use no reviewer, and forget an earlier --reviewer",
  },
  reviewRounds: {
    type: (t) => t.whole(100, 0),
    default: 0,
    value: "n",
    remembered: true,
    help: "review the finished branch, with n rounds of fixes",
    offHelp: "skip that review, and forget an earlier --review-rounds",
  },
  requireProof: {
    type: (t) => t.boolean,
    default: false,
    remembered: true,
    help: "send an unproved or doubted step back to its agent",
    offHelp: "let such steps land, and forget an earlier --require-proof",
  },
  requireGreen: {
    type: (t) => t.boolean,
    default: false,
    remembered: true,
    help: "start no agent if a plan-wide check fails already",
    offHelp: "start anyway, and forget an earlier --require-green",
  },
  proofRuns: {
    type: (t) => t.whole(100, 0),
    default: 3,
    value: "n",
    help: "further runs of the tests to prove a step; 0 for none",
  },
  strict: {
    type: (t) => t.boolean,
    default: false,
    help: "refuse a step that has no check of its own",
  },
} satisfies Declarations;

const BRANCH = {
  branch: {
    type: (t) => t.name,
    value: "name",
    help: "where steps land (default: proctor/<plan's name>)",
  },
  base: { type: (t) => t.name, value: "ref", help: "where a new run starts (default: HEAD)" },
  fresh: {
    type: (t) => t.boolean,
    default: false,
    help: "start over, keeping the old tip under refs/proctor/",
  },
  pr: {
    type: (t) => t.boolean,
    help: "push the branch, and open or update a pull request",
    offHelp: "push nothing, whatever proctor.toml says",
  },
  hooks: {
    type: (t) => t.boolean,
    default: false,
    remembered: true,
    help: "run your pre-commit and commit-msg hooks on each step",
    offHelp: "run no hooks, and forget an earlier --hooks",
  },
  forge: { type: (t) => t.oneOf("github", "gitea"), default: "github" },
  followRounds: { type: (t) => t.whole(1000, 0), default: 10, value: "n" },
  followInterval: { type: (t) => t.duration, default: "30s", value: "duration" },
  commitMessage: { type: (t) => t.messageTemplate, default: "{title}" },
} satisfies Declarations;

const SANDBOX = {
  sandbox: {
    type: (t) => t.boolean,
    default: false,
    remembered: true,
    help: "confine agents, checks and set-up to their worktrees",
    offHelp: "confine nothing, and forget an earlier --sandbox",
  },
  sandboxWrite: {
    type: (t) => t.texts,
    default: [],
    value: "path",
    repeatable: true,
    help: "let the sandbox write here too; repeatable",
  },
} satisfies Declarations;

const FLEET = {
  temporal: {
    type: (t) => t.hostAndPort,
    value: "host:port",
    help: "send attempts to workers, through this Temporal server",
  },
  gitRemote: {
    type: (t) => t.name,
    value: "url",
    help: "exchange commits with workers through this remote",
  },
  taskQueue: {
    type: (t) => t.name.max(200, "must have at most 200 characters"),
    default: "proctor",
    value: "name",
    help: "prefix of the Temporal queues",
  },
  workerSilence: {
    type: (t) => t.duration.refine((ms) => ms >= 2000, "must be at least 2s"),
    default: "20s",
    value: "duration",
    help: "time that a worker may be silent",
  },
  verifiers: { type: (t) => t.boolean, default: false, help: "send checks to trusted workers too" },
  verifierNamespace: {
    type: (t) => t.name,
    value: "name",
    help: "send checks to workers in this Temporal namespace",
  },
} satisfies Declarations;

const TIME_LIMITS = {
  stall: {
    type: (t) => t.duration,
    value: "duration",
    help: "time that an agent may be silent (default: chosen for each agent)",
  },
  timeout: {
    type: (t) => t.duration,
    default: "30m",
    value: "duration",
    help: "time for one attempt",
  },
  checkTimeout: {
    type: (t) => t.duration,
    default: "10m",
    value: "duration",
    help: "time for one check",
  },
  setupTimeout: {
    type: (t) => t.duration,
    default: "20m",
    value: "duration",
    help: "time for one set-up command",
  },
  limitWait: {
    type: (t) => t.duration,
    default: "12h",
    value: "duration",
    help: "time to wait out a usage limit",
  },
} satisfies Declarations;

const CAPS = {
  maxCost: { type: (t) => t.dollars, value: "usd", help: "the run's cost, in US dollars" },
  maxTokens: { type: (t) => t.tokens, value: "n", help: "the run's tokens" },
  maxTime: {
    type: (t) => t.duration,
    value: "duration",
    help: "the time that the run has been up",
  },
} satisfies Declarations;

const GENERAL = {
  dialect: {
    type: (t) => t.dialect,
    value: "name",
    help: "read the plan in this dialect; plan --help lists them",
  },
  detach: {
    type: (t) => t.boolean,
    help: "run in the background",
    offHelp: "run in the foreground, whatever proctor.toml says",
  },
  notify: {
    type: (t) => t.name,
    value: "command",
    help: "run this command when you are needed, and at the end",
  },
  wait: {
    type: (t) => t.boolean,
    help: "stay up for answers and approvals (default: on a terminal, or with --detach)",
    offHelp: "exit 3 when all that is left waits for you",
  },
  json: {
    type: (t) => t.boolean,
    help: "print one JSON object at the end; progress goes to stderr",
  },
} satisfies Declarations;

/** The settings under each heading of `proctor run --help`. */
export const SETTING_GROUPS: Record<string, Declarations> = {
  "Agents:": AGENTS,
  "Verification:": VERIFICATION,
  "Branch:": BRANCH,
  "Sandbox:": SANDBOX,
  "Many machines:": FLEET,
  "Time limits, like 90s, 5m or 2h:": TIME_LIMITS,
  "Caps, past which no attempt starts:": CAPS,
  "Options:": GENERAL,
};

export const SETTINGS: Declarations = Object.assign({}, ...Object.values(SETTING_GROUPS));

type Declared = typeof AGENTS &
  typeof VERIFICATION &
  typeof BRANCH &
  typeof SANDBOX &
  typeof FLEET &
  typeof TIME_LIMITS &
  typeof CAPS &
  typeof GENERAL;

export type SettingName = keyof Declared;

type SettingValues = { [Name in SettingName]: z.output<ReturnType<Declared[Name]["type"]>> };

type NameWithDefault = {
  [Name in SettingName]: Declared[Name] extends { default: unknown } ? Name : never;
}[SettingName];

/** The value of each setting. Only a setting with a default is sure to be present. */
export type DeclaredSettings = Partial<SettingValues> & Pick<SettingValues, NameWithDefault>;

export const kebabCase = (name: string) =>
  name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
