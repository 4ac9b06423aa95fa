import { MIGRATIONS as DEALS } from "@proctor/negotiation/migrations";

/** The schema, one step a version. A released step is never edited: add another. */
export const MIGRATIONS = [
  `
  CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    repository  TEXT NOT NULL,     -- its common git folder
    root        TEXT NOT NULL,
    plan_path   TEXT NOT NULL,
    branch      TEXT NOT NULL,
    origin      TEXT NOT NULL CHECK (origin IN ('head', 'base', 'branch')),
    plan        TEXT NOT NULL,     -- JSON: the parsed plan, apart from its steps
    started_at  INTEGER NOT NULL,  -- the latest start
    retired     INTEGER NOT NULL DEFAULT 0  -- a fresh run of the same plan has replaced it
  ) STRICT;
  CREATE UNIQUE INDEX current_runs ON runs (repository, plan_path) WHERE NOT retired;

  -- The plan's graph, which is the task store.
  CREATE TABLE steps (
    run_id      TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    id          TEXT NOT NULL,
    position    INTEGER,           -- null once it has left the plan
    definition  TEXT NOT NULL,     -- JSON
    PRIMARY KEY (run_id, id)
  ) STRICT;

  -- Append-only. Every status is derived from these.
  CREATE TABLE facts (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id  TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    at      INTEGER NOT NULL,
    fact    TEXT NOT NULL          -- JSON
  ) STRICT;
  CREATE INDEX facts_of_run ON facts (run_id, seq);

  -- A log in A2A's own JSON, with the run as context and the step as task. Nothing is decided from it.
  CREATE TABLE a2a_messages (
    seq         INTEGER PRIMARY KEY,
    context_id  TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    task_id     TEXT NOT NULL,
    kind        TEXT NOT NULL CHECK (kind IN ('message', 'status-update')),
    body        TEXT NOT NULL
  ) STRICT;
  CREATE INDEX a2a_messages_of_task ON a2a_messages (context_id, task_id, seq);

  -- The plans that were sent to \`proctor serve\`. Until one ends, its state is read from its run.
  CREATE TABLE served_tasks (
    id          TEXT PRIMARY KEY,
    message_id  TEXT NOT NULL UNIQUE,
    context_id  TEXT NOT NULL,
    run_id      TEXT REFERENCES runs,  -- null if it was rejected, or its run was pruned
    dialect     TEXT,
    updated_at  INTEGER NOT NULL,
    ended_as    TEXT,
    ending      TEXT                   -- JSON: what was reported. It stands, whatever becomes of the run.
  ) STRICT;
  CREATE INDEX served_tasks_by_end ON served_tasks (ended_as, updated_at);

  CREATE TABLE served_messages (
    seq         INTEGER PRIMARY KEY,
    task_id     TEXT NOT NULL REFERENCES served_tasks ON DELETE CASCADE,
    message_id  TEXT NOT NULL,
    kind        TEXT NOT NULL CHECK (kind IN ('plan', 'question', 'answer')),
    text        TEXT NOT NULL
  ) STRICT;
  CREATE INDEX served_messages_of_task ON served_messages (task_id, seq);

  -- Guests on other machines, and the hosts at which this store's principals are guests. Neither holds a token.
  CREATE TABLE invitations (
    principal   TEXT PRIMARY KEY,
    executor    TEXT NOT NULL,
    networks    TEXT NOT NULL,         -- JSON
    token_hash  TEXT NOT NULL UNIQUE
  ) STRICT;
  CREATE TABLE memberships (
    url        TEXT NOT NULL,
    principal  TEXT NOT NULL,
    networks   TEXT NOT NULL,          -- JSON
    PRIMARY KEY (url, principal)
  ) STRICT;

  ${DEALS[0]}

  -- The runs in which a deal's price has been spent.
  CREATE TABLE hires (
    deal             TEXT NOT NULL REFERENCES deal_sessions,
    run_id           TEXT NOT NULL REFERENCES runs,
    agent            TEXT NOT NULL,
    attempts_before  INTEGER NOT NULL,
    spent_before     REAL NOT NULL,
    PRIMARY KEY (deal, run_id, agent)
  ) STRICT;
  `,
  DEALS[1],
  DEALS[2],
];
