import fs from "node:fs";
import stringWidth from "string-width";
import { expect } from "vitest";
import { sideBySide, test, until, WRITE, writes } from "../support/project.ts";
import { watch } from "./watch-support.ts";

const example = (role) =>
  fs.readFileSync(new URL(`../../examples/deals/${role}.toml`, import.meta.url), "utf8");

test("a run is followed and steered to its end, from before it starts", async ({
  project,
  skip,
  onTestFinished,
}) => {
  project.create(sideBySide(writes("asks"), writes("edits"), writes("fails"), writes("slow")), {
    sum: "2\n",
    "tests/sum.sh": "grep -q 2 sum\n",
  });
  project.agent(`case $STEP$TRY in
    asks1) report '{"question": "Which currency?"}'; exit ;;
    edits*) echo 3 > sum; { seq -f '# note %g' 40; echo 'grep -q 3 sum'; } > tests/sum.sh ;;
    fails1) exit ;;
    slow1) echo first words; wait_for more; echo later words; wait_for never ;;
    slow2) echo hours > sofar.txt; raise second; wait_for never ;;
    slow3) report '{"notes": "Whole cents"}' ;;
  esac; ${WRITE}`);
  const view = await watch({ skip, onTestFinished }, project, { env: "CI=true" });
  const select = async (step) => {
    await view.type(`/${step}\r`);
    await view.shows(new RegExp(`❯ . ${step} `));
  };
  await view.shows("Nothing has been run yet");
  project.run("--wait", "--attempts", "1", "--check", "sh tests/sum.sh");
  await view.shows(/repo\/plan.md +Running/);
  await view.press("Enter");
  await view.shows(/asks .*question.*edits .*test edit.*fails .*failed.*Workers slow/s);
  await view.shows("1 of 4 landed: 1 proved · 3 for you · 1 failed");

  await select("asks");
  await view.press("a");
  await view.shows("Answer asks");
  await view.press("Enter");
  await view.shows("The text is empty");
  await view.type("euros oops");
  await view.press("C-w", "C-a");
  await view.type("Use ");
  await view.press("End");
  await view.paste("(€):\nq\tx");
  await view.shows("Use euros (€):␤q␉x");
  await view.press("Enter");
  await view.shows(/❯ ✓ asks/);
  expect(project.prompt("asks", 2)).toMatch(/Use euros \(€\):\n.*q\tx/);

  await select("edits");
  await view.press("a");
  await view.shows(/-grep -q 2 sum.*read to the end/s);
  await view.press("y", "G");
  await view.shows(/\+grep -q 3 sum.*y approve/s);
  expect((await project.status()).step("edits").review).toEqual(["tests/sum.sh"]);
  await view.press("y");
  await view.shows(/edits .* proved/);
  expect((await project.status()).step("edits").review).toEqual([]);

  await select("fails");
  await view.press("r");
  await view.shows(/❯ ✓ fails/);
  await view.press("Enter", "3");
  await view.shows(/attempt 2 of 2.*✓ .*test -f fails.txt/s);
  await view.press("2");
  await view.shows("+++ b/fails.txt");
  await view.press("[");
  await view.shows(/attempt 1 of 2.*It changed nothing/s);

  await view.press("Left");
  await select("slow");
  await view.press("Enter");
  await view.shows("first words");
  project.raise("more");
  await view.shows("later words");
  await view.paste("xy");
  await view.press("x");
  await view.shows("Cancel slow");
  await view.press("n");
  await view.type("tHurry up\r");
  await project.raised("second");
  await view.shows("attempt 2 of 2");
  await view.type("cUse tabs\r");
  await view.shows("✓ proved by its check");
  expect(project.onBranch("sofar.txt")).toBe("hours");
  await view.press("5");
  await view.shows(/notes for later steps.*Whole cents/s);
  expect(project.prompt("slow", 2)).toContain("Hurry up");
  await view.press("Left");
  await view.shows(/Completed.*4 landed: 4 proved/s);
});

test("foreign text stays text at any size, and a detached run carries on", {
  tags: "slow",
}, async ({ project, skip, onTestFinished }) => {
  project.create(`- ${"請求書を作る".repeat(12)} \`step-id: loud\` \`accept: true\`\n`);
  project.agent(`printf '\\033]2;taken\\007\\033[2J\\033[?1049l\\033[41mred\\033[0m\\bbell\\a\\n'
    printf '漢字%.0s' $(seq 70); echo; echo last; wait_for never`);
  (await project.run("--wait", "--detach")).exits(0);
  await until(() => project.starts().length > 0);
  const view = await watch({ skip, onTestFinished }, project, { env: "NO_COLOR=1" });
  await view.shows(/loud +請求書/);
  await view.press("Enter");
  await view.shows(/red�bell�.*last/s);
  expect(await view.tmux("display", "-p", "#{alternate_on} #{pane_title}")).toMatch(/^1 (?!taken)/);
  expect(await view.screen("-e")).not.toContain("\x1b[");

  await view.press("Left");
  for (const [width, height] of [
    [131, 30],
    [41, 10],
    [80, 24],
  ]) {
    await view.resize(width, height);
    const rows = (await view.shows(new RegExp(`^(?=╭─ Steps)[^\\n]{${width - 1}}╮$.*keys`, "ms")))
      .trimEnd()
      .split("\n");
    expect(rows).toHaveLength(height);
    expect(
      new Set(rows.filter((row) => row.startsWith("│")).map((row) => stringWidth(row))),
    ).toEqual(new Set([width]));
  }
  await view.resize(22, 4);
  await view.shows("Too small");
  await view.resize(80, 24);
  await view.press("q");
  await view.shows(/^earlier\s+restored 0/);
  expect((await project.status()).states).toEqual(["working"]);

  const again = await watch({ skip, onTestFinished }, project);
  await again.shows("Running");
  await again.press("X");
  await again.shows("Cancel the whole run");
  await again.press("y");
  await again.shows(/plan.md +Canceled/);
  process.kill(Number(project.note("watch")), "SIGTERM");
  await again.shows(/^earlier\nrestored 143/);
  expect(await again.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")).toBe(
    "0 1 1\n",
  );
});

test("a principal answers a batch, writes to their agent and approves", { tags: "slow" }, async ({
  project,
  skip,
  onTestFinished,
}) => {
  project.write({
    "buyer.toml": example("buyer"),
    "seller.toml": `${example("seller").replace("for hire", "\\u001b]2;taken\\u0007for hire")}\nweeks = { min = 2, ideal = 6 }\n`,
  });
  const deal = async (...args) => (await project.proctor("deal", ...args)).exits(0);
  await deal("add", "buyer.toml", "seller.toml");
  await deal("run");
  const view = await watch({ skip, onTestFinished }, project, { args: "--as buyer" });
  await view.shows("1 question");
  await view.type("ayes\r");
  await view.shows("1 answer recorded");
  await view.type("mBe polite\r");
  await view.shows(/│ Be polite.*Sent/s);
  await view.type("jmBe quick\r");
  await view.shows(/❯ +with seller.*Sent/s);

  // The built-in agent reads no prose, so it asks about both messages.
  await deal("run");
  await view.shows("2 questions");
  await view.type("kayes\r");
  await view.shows("Question 2 of 2");
  expect((await deal("inbox", "--as", "buyer", "--json")).json.questions).toHaveLength(2);
  await view.type("yes\r");
  await view.shows("2 answers recorded");

  await deal("run");
  await view.shows("1 to approve");
  await view.press("Down");
  expect(await view.shows("It waits for you to approve")).not.toContain("free month");
  await view.press(...Array(8).fill("PageUp"));
  await view.shows(/│ Developer .*for hire/);
  expect(await view.tmux("display", "-p", "#{pane_title}")).not.toContain("taken");
  await view.press(...Array(8).fill("PageDown"));
  const [{ termsHash, terms }] = (await deal("status", "--as", "buyer", "--json")).json.deals;
  // An approval is refused if the limits have changed under its dialog.
  await view.press("a");
  await view.shows("Approve the deal");
  await deal("tell", "--limit", "price.max=9000", "--as", "buyer");
  await view.press("y");
  await view.shows("Nothing was done");
  await view.press("Escape");
  await view.shows(/L limit/);
  await view.type("Lprice.max=9500\r");
  await view.shows("Now price: at most 9500");
  await view.press("a");
  await view.shows(
    new RegExp(`Approve the deal.*price = ${terms.price}.*checked them: weeks.*${termsHash}`, "s"),
  );
  await view.press("y");
  await view.shows("It waits for seller to approve");
  await view.press("p", "a");
  await view.shows(/Approve the deal with buyer.*y approve/s);
  await view.press("y");
  await view.shows("Both of you have approved it");
  expect((await deal("status", "--as", "seller", "--json")).json.deals[0].state).toBe("approved");
});

test("without a terminal, it names what to use instead", async ({ project }) => {
  expect((await project.proctor("watch")).exits(2).stderr).toContain("proctor status --json");
});
