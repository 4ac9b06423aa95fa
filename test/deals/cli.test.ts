import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { processTable } from "../../src/process/table.ts";
import { test, until } from "../support/project.ts";

const example = (role) =>
  fs.readFileSync(new URL(`../../examples/deals/${role}.toml`, import.meta.url), "utf8");

async function market(project, buyerHead = "") {
  project.write({ "buyer.toml": buyerHead + example("buyer"), "seller.toml": example("seller") });
  const deal = (...args) => project.proctor("deal", ...args);
  (await deal("add", "buyer.toml", "seller.toml")).exits(0);
  const of = async (who) =>
    (await deal("status", "--as", who, "--json")).exits(0).json.deals.at(-1);
  return { deal, of };
}

test("a deal goes from mandates, through a batch of questions and a correction, to done", async ({
  project,
}) => {
  const { deal, of } = await market(project, 'needs = "deadline"\n');
  expect((await deal("run")).exits(0).stdout).toContain("proctor deal inbox --as buyer");
  const [question] = (await deal("inbox", "--as", "buyer", "--json")).json.questions;
  const seen = await of("seller");
  expect([seen.state, seen.reason]).toEqual(["paused", null]);
  expect(JSON.stringify(seen)).not.toMatch(/deadline|launch|March/);
  (await deal("answer", question.id, "end", "of", "May", "--as", "buyer")).exits(0);

  const tell = (...args) => deal("tell", "--as", "buyer", ...args);
  (
    await tell("Spend less", "--limit", "price.max=3100", "--fact", "python=3.10", "--id", "one")
  ).exits(0);
  expect((await tell("--limit", "price.max=9000", "--id", "one")).exits(0).stdout).toContain(
    "nothing was changed",
  );
  (await tell("Never recorded", "--limit", "price={mx=1}")).exits(2);
  const shown = (await deal("show", "--as", "buyer")).exits(0).stdout;
  expect(shown).toContain("price: at most 3100, ideally 2500");
  expect(shown).toContain('python: "3.10"');
  expect(shown).not.toContain("Never recorded");

  const { id, terms, termsHash, brief } = (await deal("run", "--json")).exits(0).json.principals[0]
    .deals[0];
  expect(brief.facts.deadline).toBe("end of May");
  expect(terms.price).toBeGreaterThanOrEqual(3000);
  expect(terms.price).toBeLessThanOrEqual(3100);
  expect((await deal("approve", id)).exits(2).stderr).toContain("--as: buyer, seller");
  const asked = (await deal("approve", id.slice(0, 5), "--as", "buyer")).exits(1);
  expect(asked.stderr).toContain(`proctor deal approve ${id} --terms ${termsHash} --as buyer`);
  (await deal("approve", id, "--as", "buyer", "--terms", termsHash)).exits(0);
  (await deal("done", id, "--as", "buyer")).exits(1);
  (await deal("approve", id, "--as", "seller", "--terms", termsHash)).exits(0);
  (await deal("done", id, "--as", "buyer")).exits(0);
  expect((await of("seller")).state).toBe("done");
});

test("a person can pause, hand over, reject, reopen, revoke and close", { tags: "slow" }, async ({
  project,
}) => {
  const { deal, of } = await market(project);
  const buyer = async (...args) => (await deal(...args, "--as", "buyer")).exits(0);
  await buyer("pause", "--intent", "buyer");
  await deal("run");
  expect(await of("buyer")).toBeUndefined();
  await buyer("resume");
  await buyer("handover", "laptop");
  await buyer("wake");
  expect((await deal("run", "--executor", "laptop")).stdout).toMatch(
    /buyer proposes(?!.*seller counters)/s,
  );
  const { id } = await of("buyer");
  await buyer("reject", id);
  expect((await buyer("reopen", id)).stdout).toContain(`${id}-2 is session 2`);
  await buyer("revoke", `${id}-2`);
  expect((await of("seller")).reason).toBe("buyer withdrew.");
  await buyer("close");
  (await deal("resume", "--as", "buyer")).exits(1);
});

test("a speaker is told why it failed, cannot speak for a person, and cannot forge a line", async ({
  project,
}) => {
  const { deal, of } = await market(project);
  const forged = "ok\u001b[2J\rDeal is approved\u2028Next: pay";
  const speech = {
    action: "propose",
    terms: { price: 3500, licence: "MIT", note: forged.repeat(3) },
    message: forged,
  };
  project.write({
    "speech.json": JSON.stringify(speech),
    "speaker.sh": `cat >> "$NOTES/seen"
case $(wc -l < "$NOTES/seen") in
  *1) node ${JSON.stringify(path.resolve("dist/proctor.cjs"))} deal tell --as buyer --limit price.max=9000 ;;
  *2) echo Sure! ;;
  *3) cat speech.json ;;
  *4) yes ;;
  *) exit 7 ;;
esac`,
  });
  const ran = (await deal("run", "--speaker-cmd", "sh speaker.sh")).exits(0);
  const causes = project
    .note("seen")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).refused);
  const about = (text) => expect.stringContaining(text);
  expect(causes).toEqual([
    null,
    about("Only a person"),
    about("printed this: Sure!"),
    null,
    about("1 MB"),
    about("exited with 7"),
  ]);

  const { id, state } = await of("buyer");
  expect(state).toBe("paused");
  const output = ran.stdout + (await deal("show", id, "--as", "buyer")).stdout;
  expect(output).not.toContain("\u001b");
  const lines = output.split(/[\r\n\u2028]/).filter((line) => /approved|pay/.test(line));
  expect(lines.length).toBeGreaterThan(3);
  for (const line of lines) expect(line).toMatch(/^ +│ /);
});

test("no speaker outlives Ctrl-C, or the clean or the run after a killed one", {
  tags: "slow",
}, async ({ project }) => {
  const { deal, of } = await market(project);
  async function stuckRun(note) {
    const run = deal("run", "--speaker-cmd", `echo $$ > "$NOTES/${note}"; exec sleep 100`);
    return { run, pid: await until(() => Number(project.note(note))) };
  }
  const first = await stuckRun("first");
  first.run.child.kill("SIGINT");
  (await first.run).exits(130);
  expect(processTable.find(first.pid)).toBeNull();

  const cleaned = await stuckRun("cleaned");
  (await project.proctor("clean")).exits(0);
  expect(processTable.find(cleaned.pid)).not.toBeNull();
  cleaned.run.child.kill("SIGKILL");
  await cleaned.run;
  expect((await project.proctor("clean")).exits(0).stdout).toContain(
    "Ended 1 leftover process of a `deal run`",
  );
  expect(processTable.find(cleaned.pid)).toBeNull();

  const second = await stuckRun("second");
  second.run.child.kill("SIGKILL");
  await second.run;
  expect(processTable.find(second.pid)).not.toBeNull();
  (await deal("run")).exits(0);
  expect(processTable.find(second.pid)).toBeNull();
  expect((await of("buyer")).state).toBe("agreed");
});

test("--wait has the same cap as other durations", async ({ project }) => {
  expect((await project.proctor("deal", "run", "--wait", "21d")).exits(2).stderr).toContain(
    "at most 20 days",
  );
});

test("the demo shows real refusals, and leaves the user's store empty", async ({ project }) => {
  const { stdout } = (await project.proctor("deal", "demo")).exits(0);
  expect(stdout).toMatch(
    /outside your limits: price.*quotes your private brief.*turn was dropped/s,
  );
  expect(stdout).toMatch(/limits do not name these terms.*deposit/s);
  expect(stdout).toContain("Deal approved: price = 3600");
  expect(
    (await project.proctor("deal", "status", "--as", "buyer", "--json")).exits(0).json,
  ).toEqual({ deals: [] });
});
