// To record the streams afresh from the real CLIs: npm run record --prefix test/agent-clis
import { describe, expect } from "vitest";
import { MAY_INSTALL, REAL_CLIS, test } from "../support/real-clis.ts";
import { SOON_STALLED, work } from "./job.ts";
import { record, replay } from "./recordings.ts";

const KINDS = {
  "api-error": "crashed",
  "bad-key": "bad-key",
  "rate-limit": "usage-limit",
  "usage-limit": "usage-limit",
  overloaded: "overloaded",
};

describe.for(REAL_CLIS)("%s", (cli) => {
  describe.for(Object.entries(KINDS))("refused with %s", ([refusal, kind]) => {
    if (process.env.RECORD)
      test("is recorded", MAY_INSTALL, ({ project, model }) => record(project, model, cli, refusal));

    test.concurrent(`fails as ${kind}`, async ({ project }) => {
      // With a bad key the recording idles where the CLI would go on retrying, and no limit comes to the rescue.
      const done = await work(project, replay(project, cli, refusal), kind === "bad-key" ? {} : SOON_STALLED);
      expect(done).toMatchObject({ failure: { kind }, usage: { tokens: null, costUsd: null } });
      expect(done.failure.message).toMatch(/^The agent.*: \S.*$/);
      if (kind === "bad-key") expect(done.ending.stopped).not.toBe("stall");
    });
  });
});
