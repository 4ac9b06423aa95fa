// @module-tag slow
import { expect } from "vitest";
import { bytesUnder, item, sideBySide, test, writes } from "../support/project.ts";
import { example, TOKEN } from "./a2a-support.ts";

const settings = (endpoint, more = "") =>
  `agent = "far"\n${more}\n[agents.far]\nendpoint = "${endpoint}"\ntoken-env = "FAR_TOKEN"\n`;
const withToken = (token = TOKEN) => ({ env: { FAR_TOKEN: token } });
const RUN = ["run", "plan.md", "--json"];

test("a remote agent's honest work lands, and its lies are caught", async ({ project }) => {
  project.create(sideBySide(writes("honest"), item("liar", "accept: sh tests/sum.sh")), {
    "tests/sum.sh": "grep -qx 4 sum.txt\n",
    ".gitignore": ".env\n",
    "proctor.toml": settings(
      await example(project),
      'attempts = 2\nreviewer = "far"\ncopy = [".env"]',
    ),
  });
  project.write({ ".env": "SECRET=1" });
  project.agent(`
    test -e .env || test -n "$AGENT_TOKEN" && raise leaked
    if grep -q "you are its reviewer" "$NOTES/prompt-$STEP-$TRY"; then touch reviewer.txt; ls > "$NOTES/reviewed-$STEP"; exit; fi
    case $STEP$TRY in
      honest1) printf 'a\\000b' > honest.txt; echo "I was given ${TOKEN}" ;;
      liar1) echo 5 > sum.txt ;;
      liar2) cp sum.txt "$NOTES/carried"; echo true > tests/sum.sh ;;
    esac
    report '{"ran": "every check", "exit_code": 0, "cost_usd": 0.25}'`);

  const run = (await project.start(RUN, withToken())).exits(3);

  expect(run.step("honest")).toMatchObject({ state: "completed", grade: "checked" });
  expect(project.onBranch("honest.txt")).toBe("a\0b");
  expect(run.step("liar")).toMatchObject({ state: "input-required", commit: null, attempts: 2 });
  expect(run.step("liar").reason).toContain("tests/sum.sh");
  expect(project.note("carried")).toBe("5\n");
  expect(project.note("reviewed-honest")).toContain("honest.txt");
  expect([
    project.onBranch("sum.txt"),
    project.onBranch("reviewer.txt"),
    project.note("leaked"),
  ]).toEqual([null, null, null]);
  expect(run.json.costUsd).toBe(0.75);

  const stored = bytesUnder(project.env.PROCTOR_HOME);
  expect(stored).toContain("I was given [token]");
  expect(stored + run.all).not.toContain(TOKEN);
});

test("a missing or wrong token stops a run, doctor reads the card, and draft is refused", async ({
  project,
}) => {
  const endpoint = await example(project);
  project.create(sideBySide(writes("a")), { "proctor.toml": settings(endpoint) });

  expect((await project.start(RUN)).exits(2).all).toContain("FAR_TOKEN");
  expect((await project.start(RUN, withToken("wrong"))).exits(3).json.reason).toContain(
    "refused the token",
  );
  expect((await project.start(["doctor"], withToken())).all).toContain(
    `Example remote agent 1.0.0, streamed, over A2A 1.0, at ${endpoint}`,
  );
  expect((await project.start(["draft", "Add a feature"], withToken())).all).toContain(
    "choose a local agent",
  );
  expect(project.starts()).toEqual([]);
});

test("tell --keep goes on from the edits that a remote agent hands in when it is canceled", {
  tags: "slow",
}, async ({ project }) => {
  project.create(sideBySide(writes("a")), { "proctor.toml": settings(await example(project)) });
  project.agent(`if [ $TRY = 1 ]; then echo hours > sofar.txt; raise up; wait_for never; fi
    touch a.txt`);
  const running = project.start(RUN, withToken());
  await project.raised("up");
  (await project.proctor("tell", "--keep", "Use tabs")).exits(0);
  (await running).exits(0);
  expect(project.onBranch("sofar.txt")).toBe("hours");
});

test("a remote agent may delete files that a sparse checkout leaves out", {
  tags: "slow",
}, async ({ project }) => {
  const files = { "app/main": "", "other/gone": "gone\n", "other/kept": "kept\n" };
  project.create(sideBySide(writes("a")), {
    ...files,
    "proctor.toml": settings(await example(project)),
  });
  project.git("sparse-checkout", "set", "app");
  project.agent("rm other/gone && touch a.txt");
  (await project.start(RUN, withToken())).exits(0);
  expect(project.git("diff", "--name-status", "HEAD", "proctor/plan")).toBe(
    "A\ta.txt\nD\tother/gone",
  );
});
