/** The schema, as one migration for each version. Never edit a released migration: add another. */
export const MIGRATIONS = [
  `
  CREATE TABLE deal_principals (
    name      TEXT PRIMARY KEY,
    executor  TEXT NOT NULL,
    epoch     INTEGER NOT NULL DEFAULT 0,
    away      INTEGER NOT NULL DEFAULT 0  -- their briefs are on another machine
  ) STRICT;

  CREATE TABLE deal_intents (
    seq         INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    principal   TEXT NOT NULL,
    name        TEXT NOT NULL,
    venue       TEXT,                     -- set on a copy of an intent that another host keeps
    text        TEXT NOT NULL,
    policy      TEXT NOT NULL,
    state       TEXT NOT NULL DEFAULT 'active',
    revoked     INTEGER NOT NULL DEFAULT 0,
    version     INTEGER NOT NULL DEFAULT 0,
    wakes       INTEGER NOT NULL DEFAULT 0,
    wakes_seen  INTEGER NOT NULL DEFAULT 0,
    read_to     INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE UNIQUE INDEX deal_own_intents ON deal_intents (principal, name) WHERE venue IS NULL;
  CREATE INDEX deal_woken_intents ON deal_intents (seq) WHERE wakes > wakes_seen;
  CREATE VIRTUAL TABLE deal_search USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');

  CREATE TABLE deal_networks (
    intent   TEXT NOT NULL REFERENCES deal_intents (id),
    network  TEXT NOT NULL,
    PRIMARY KEY (intent, network)
  ) STRICT, WITHOUT ROWID;

  -- An opportunity is its two sides.
  CREATE TABLE deal_sides (
    opportunity  TEXT NOT NULL,
    intent       TEXT NOT NULL REFERENCES deal_intents (id),
    version      INTEGER NOT NULL DEFAULT 0,
    refusals     INTEGER NOT NULL DEFAULT 0,
    refused      TEXT,
    stall        TEXT,
    stalls       INTEGER NOT NULL DEFAULT 0,
    opened_after INTEGER NOT NULL DEFAULT 0,  -- the principal's last input when the present session opened
    PRIMARY KEY (intent, opportunity)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE deal_sessions (
    id           TEXT PRIMARY KEY,
    opportunity  TEXT NOT NULL,
    session      INTEGER NOT NULL,
    opener       TEXT NOT NULL REFERENCES deal_intents (id),
    responder    TEXT NOT NULL REFERENCES deal_intents (id),
    open         INTEGER NOT NULL DEFAULT 1,
    ending       TEXT,
    acceptance   TEXT,                    -- JSON
    revision     INTEGER NOT NULL DEFAULT 0,  -- the order in which public records last changed
    UNIQUE (opportunity, session)
  ) STRICT;
  CREATE UNIQUE INDEX deal_open_sessions ON deal_sessions (opportunity) WHERE open;
  CREATE INDEX deal_sessions_by_revision ON deal_sessions (revision);

  CREATE TABLE deal_turns (
    deal      TEXT NOT NULL REFERENCES deal_sessions,
    position  INTEGER NOT NULL,
    intent    TEXT NOT NULL,
    move      TEXT NOT NULL,              -- JSON
    at        INTEGER NOT NULL,
    PRIMARY KEY (deal, position)
  ) STRICT;

  -- Agents reach the first of these three, and only people the others.
  CREATE TABLE deal_agreements (
    deal   TEXT PRIMARY KEY REFERENCES deal_sessions,
    terms  TEXT NOT NULL,                 -- JSON
    hash   TEXT NOT NULL,
    at     INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE deal_approvals (
    deal    TEXT NOT NULL REFERENCES deal_agreements,
    intent  TEXT NOT NULL,
    hash    TEXT NOT NULL,
    at      INTEGER NOT NULL,
    PRIMARY KEY (deal, intent)
  ) STRICT;
  CREATE TABLE deal_completions (
    deal    TEXT PRIMARY KEY REFERENCES deal_agreements,
    intent  TEXT NOT NULL,
    at      INTEGER NOT NULL
  ) STRICT;

  -- Deals whose work is being checked, and which nobody's word alone can mark done.
  CREATE TABLE deal_hires (
    deal  TEXT PRIMARY KEY REFERENCES deal_agreements
  ) STRICT;

  CREATE TABLE deal_briefs (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    intent       TEXT NOT NULL REFERENCES deal_intents (id),
    opportunity  TEXT,                    -- null for a standing brief
    source       TEXT NOT NULL,
    basis        INTEGER NOT NULL,
    content      TEXT NOT NULL,           -- JSON
    at           INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX deal_briefs_by_scope ON deal_briefs (intent, opportunity);

  -- What principals typed in person, apart from whatever their briefs inherited.
  CREATE TABLE deal_grants (
    brief        INTEGER PRIMARY KEY REFERENCES deal_briefs,
    intent       TEXT NOT NULL REFERENCES deal_intents (id),
    opportunity  TEXT,
    content      TEXT NOT NULL            -- JSON
  ) STRICT;
  CREATE INDEX deal_grants_by_scope ON deal_grants (intent, opportunity);

  CREATE TABLE deal_decisions (
    id           INTEGER PRIMARY KEY,
    intent       TEXT NOT NULL REFERENCES deal_intents (id),
    opportunity  TEXT NOT NULL,
    deal         TEXT NOT NULL REFERENCES deal_sessions,
    turns        INTEGER NOT NULL,
    source       TEXT NOT NULL,
    directive    TEXT NOT NULL,
    at           INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX deal_decisions_by_scope ON deal_decisions (intent, opportunity);

  CREATE TABLE deal_messages (
    seq          INTEGER PRIMARY KEY AUTOINCREMENT,
    intent       TEXT NOT NULL REFERENCES deal_intents (id),
    opportunity  TEXT,
    author       TEXT NOT NULL,
    kind         TEXT NOT NULL,
    text         TEXT NOT NULL,
    question     TEXT,
    at           INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX deal_messages_by_scope ON deal_messages (intent, author, opportunity);

  CREATE TABLE deal_questions (
    id           TEXT PRIMARY KEY,
    intent       TEXT NOT NULL REFERENCES deal_intents (id),
    opportunity  TEXT,
    batch        INTEGER NOT NULL,
    source       TEXT NOT NULL,
    text         TEXT NOT NULL,
    fact         TEXT,
    state        TEXT NOT NULL DEFAULT 'open',
    answer       TEXT,
    at           INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX deal_questions_by_scope ON deal_questions (intent, opportunity);

  -- The ids of principals' requests that have had their effect.
  CREATE TABLE deal_events (
    principal  TEXT NOT NULL,
    id         TEXT NOT NULL,
    PRIMARY KEY (principal, id)
  ) STRICT, WITHOUT ROWID;

  -- Who is thinking about what. A claim only saves work; the fence is what keeps the rules.
  CREATE TABLE deal_claims (
    subject  TEXT PRIMARY KEY,
    holder   TEXT NOT NULL
  ) STRICT, WITHOUT ROWID;

  -- Where an intent has searched on another host. With no row, it is woken once that host can be reached.
  CREATE TABLE deal_searches (
    intent    TEXT NOT NULL REFERENCES deal_intents (id),
    venue     TEXT NOT NULL,
    networks  TEXT NOT NULL,              -- JSON
    PRIMARY KEY (intent, venue)
  ) STRICT, WITHOUT ROWID;

  -- What is owed to another host. Rows stay, as proof of what this side really said.
  CREATE TABLE deal_outbox (
    seq      INTEGER PRIMARY KEY,
    deal     TEXT NOT NULL REFERENCES deal_sessions,
    request  TEXT NOT NULL,               -- JSON
    fence    TEXT,                        -- JSON; null for a person's own act
    tried    INTEGER NOT NULL DEFAULT 0,
    state    TEXT NOT NULL DEFAULT 'due'  -- due, pending at the venue, or over
  ) STRICT;
  CREATE INDEX deal_outbox_of_deal ON deal_outbox (deal);
  CREATE INDEX deal_outbox_due ON deal_outbox (seq) WHERE state != 'over';
  `,
  `
  ALTER TABLE deal_questions ADD COLUMN yes_or_no INTEGER NOT NULL DEFAULT 0;
  UPDATE deal_questions SET yes_or_no = 1
    WHERE fact = 'may go on under the typed limits' OR fact LIKE 'may agree to % = %';

  -- Why a speaker or a reviewer could not work. The row goes once it does.
  CREATE TABLE deal_failures (
    intent  TEXT NOT NULL REFERENCES deal_intents (id),
    role    TEXT NOT NULL,
    cause   TEXT NOT NULL,
    at      INTEGER NOT NULL,
    PRIMARY KEY (intent, role)
  ) STRICT, WITHOUT ROWID;
  `,
  `
  ALTER TABLE deal_intents ADD COLUMN side TEXT;
  ALTER TABLE deal_intents ADD COLUMN quantity INTEGER;
  ALTER TABLE deal_intents ADD COLUMN looking INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE deal_intents ADD COLUMN manual_wake INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX deal_approvals_by_intent ON deal_approvals (intent);

  -- Who has hired under a deal. Earlier hires named no one, and were made by a side that is here.
  CREATE TABLE deal_hirers (
    deal    TEXT NOT NULL REFERENCES deal_agreements,
    intent  TEXT NOT NULL,
    PRIMARY KEY (deal, intent)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO deal_hirers SELECT s.id, i.id FROM deal_hires
    JOIN deal_sessions s ON s.id = deal JOIN deal_intents i ON i.id IN (opener, responder)
    WHERE venue IS NULL
      AND EXISTS (SELECT 1 FROM deal_briefs WHERE intent = i.id);
  DROP TABLE deal_hires;

  -- When a principal's copy of another host's record was last brought up to date.
  CREATE TABLE deal_syncs (
    venue      TEXT NOT NULL,
    principal  TEXT NOT NULL,
    at         INTEGER NOT NULL,
    PRIMARY KEY (venue, principal)
  ) STRICT, WITHOUT ROWID;
  `,
] as const;
