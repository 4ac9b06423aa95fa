// Every release leaves a store in fixtures/, which this one must open whole. Never edit one to make
// this pass.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { AGENT_COMMAND, NOWHERE, replaceIn, Site } from "./release/site.mjs";

const FIXTURES = fileURLToPath(new URL("fixtures", import.meta.url));
const RELEASES = fs.readdirSync(FIXTURES).filter((name) => /^\d/.test(name));

test("this release has left its own store", () => {
  expect(RELEASES, "run `npm run fixture`").toContain(manifest.version);
});

test.for(RELEASES)(
  "the store of %s reads as it did then, and its work goes on",
  async (release) => {
    const kept = (name) => path.join(FIXTURES, release, name);
    const site = new Site();
    onTestFinished(() => site.dispose());
    const database = path.join(site.env.PROCTOR_HOME, "proctor.db");
    fs.copyFileSync(kept("proctor.db"), database);
    replaceIn(database, NOWHERE, site.dir);
    site.git("fetch", "--quiet", "--update-head-ok", kept("repository.bundle"), "refs/*:refs/*");
    site.git("reset", "--quiet", "--hard");

    // A later release may add fields.
    expect(await site.readings()).toMatchObject(
      JSON.parse(fs.readFileSync(kept("readings.json"), "utf8")),
    );

    for (const words of ["answer asks Euros", "skip hopeless", "approve gated"])
      await site.proctor(...words.split(" "), "--run", "plan.md");
    const resumed = await site.json(
      "run",
      "plan.md",
      "--agent-cmd",
      AGENT_COMMAND,
      "--check",
      "sh test/word.test.sh",
    );
    expect(resumed.steps.map(({ id, state, attempts }) => `${id} ${state} ${attempts}`)).toEqual([
      "plain completed 1",
      "refused completed 2",
      "asks completed 2",
      "edits completed 1",
      "hopeless skipped 2",
      "gated completed 1",
    ]);

    const pruned = await site.proctor("clean", "--older-than", "0s");
    expect(pruned).toMatch(/Kept plan.md.*must review 1 edit/);
    expect(pruned).toMatch(/Kept hired.md.*counts against the price/);
    expect(pruned).toMatch(/Kept .*Its task is open/);
    expect(pruned.match(/^Pruned/gm)).toHaveLength(3);
  },
);
