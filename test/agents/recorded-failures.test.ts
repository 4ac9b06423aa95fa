// To record the streams afresh from the real CLIs: npm run record --prefix test/agent-clis
// @module-tag slow
import { expect } from "vitest";
import { REAL_CLIS, test } from "../support/real-clis.ts";
import { SOON_STALLED, work } from "./job.ts";
import { record, replay } from "./recordings.ts";

const KINDS = {
  "api-error": "crashed",
  "bad-key": "bad-key",
  "rate-limit": "usage-limit",
  "usage-limit": "usage-limit",
  overloaded: "overloaded",
};
const CASES = REAL_CLIS.flatMap((cli) =>
  Object.entries(KINDS).map(([refusal, kind]) => [cli, refusal, kind]),
);

if (process.env.RECORD) {
  test.for(CASES)("records %s meeting %s", ([cli, refusal], { project, model }) =>
    record(project, model, cli, refusal),
  );
}

test.concurrent.for(CASES)(
  "%s meeting %s fails as %s",
  async ([cli, refusal, kind], { project }) => {
    // With a bad key the recording idles where the CLI would go on retrying, and no limit comes to
    // the rescue.
    const done = await work(
      project,
      replay(project, cli, refusal),
      kind === "bad-key" ? {} : SOON_STALLED,
    );
    expect(done).toMatchObject({ failure: { kind }, usage: { tokens: null, costUsd: null } });
    expect(done.failure.message).toMatch(/^The agent.*: \S.*$/);
    if (kind === "bad-key") expect(done.ending.stopped).not.toBe("stall");
  },
);
