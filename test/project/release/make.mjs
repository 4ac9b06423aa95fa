// Has this build write a busy store, and keeps it under test/project/fixtures/VERSION for later
// releases to open.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { AGENT_COMMAND, NOWHERE, replaceIn, Site } from "./site.mjs";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const { version } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"));

const site = new Site();
const step = (id) => `- Build ${id} \`step-id: ${id}\` \`accept: test -f ${id}.txt\``;
const plan = (...steps) => `## Work\n\n${steps.join("\n")}\n`;

function write(file, text) {
  const target = path.resolve(site.repo, file);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(target, text);
  return target;
}

async function runPlans() {
  const steps = ["plain", "refused", "asks", "edits", "hopeless"].map(step);
  write("plan.md", plan(...steps, `${step("gated")} [approval]`));
  write("again.md", plan(step("asks")));
  write("hired.md", plan(step("hired"), step("hopeless")));
  write("src/word", "old\n");
  write("test/word.test.sh", "grep -q old src/word\n");
  site.git("add", "--all");
  site.git("commit", "--quiet", "--message=Start");

  const run = (...args) =>
    site.json("run", ...args, "--agent-cmd", AGENT_COMMAND, "--attempts", "2");
  await run("again.md");
  await site.proctor("answer", "asks", "Euros");
  await site.proctor("tell", "Keep it short");
  assert.equal((await run("again.md")).state, "completed");
  await run("again.md", "--fresh");
  await site.proctor("cancel");
  await run("plan.md", "--check", "sh test/word.test.sh");
}

async function servePlans() {
  const { call } = await site.serve();
  const send = async (messageId, text, taskId) =>
    (
      await call("SendMessage", {
        message: { messageId, taskId, role: "ROLE_USER", parts: [{ text }] },
      })
    ).task;
  const { id } = await send("first", plan(step("asks")));
  assert.equal((await send("reply", "Pounds", id)).status.state, "TASK_STATE_COMPLETED");
  await send("waiting", plan(step("asks")));
  await send("rejected", "No steps here.");
}

/** One deal in each state. Resolves to the approved one's id. */
async function makeDeals() {
  const states = ["approved", "agreed", "done", "declined", "paused"];
  const limits = `price = { oneOf = [5], weight = 3 }\ndue = { min = 2027-03-01, max = 2027-03-01 }`;
  const mandate = (principal, state, more) =>
    write(
      `../${principal}/${state}.toml`,
      `principal = "${principal}"\nnetworks = ["${state}"]\nintent = "Port a tool"\n${more}\n[limits]\n${limits}\n`,
    );
  const files = states.flatMap((state) => [
    mandate("buyer", state, state === "paused" ? 'needs = ["start"]' : ""),
    mandate("seller", state, 'side = "offer"\nquantity = 1'),
  ]);
  await site.proctor("deal", "add", ...files);
  await site.proctor("deal", "run");

  const { deals } = await site.json("deal", "status", "--as", "buyer");
  const deal = Object.fromEntries(deals.map((one) => [path.parse(one.intent).name, one]));
  for (const { id, termsHash } of [deal.approved, deal.done])
    for (const side of ["buyer", "seller"])
      await site.proctor("deal", "approve", id, "--terms", termsHash, "--as", side);
  await site.proctor("deal", "done", deal.done.id, "--as", "buyer");
  await site.proctor("deal", "reject", deal.declined.id, "--as", "seller");
  await site.proctor(
    "deal",
    "invite",
    "guest",
    "--network",
    "agreed",
    "--url",
    "https://host.example",
  );
  for (const { intent, state } of (await site.json("deal", "status", "--as", "buyer")).deals)
    assert.equal(`${state}.toml`, intent);
  return deal.approved.id;
}

async function hire(deal) {
  site.env.AGENT_TOKEN = "a-token-for-the-fixture";
  const endpoint = await site.listen(
    [path.join(ROOT, "examples/remote-agent/main.mjs"), AGENT_COMMAND],
    { PORT: "0" },
  );
  const entry = `endpoint = "${endpoint}"\ntoken-env = "AGENT_TOKEN"\ndeal = "${deal}"\nprincipal = "buyer"`;
  const config = write("proctor.toml", `[agents.far]\n${entry}\n`);
  assert.equal(
    (await site.json("run", "hired.md", "--agent", "far", "--attempts", "1")).costUsd,
    1.5,
  );
  fs.rmSync(config);
}

async function keep(folder) {
  const made = path.join(site.dir, "kept");
  const database = path.join(made, "proctor.db");
  fs.mkdirSync(made);
  await site.proctor("backup", database);
  site.git("bundle", "create", "--quiet", path.join(made, "repository.bundle"), "--all");
  fs.rmSync(path.join(site.env.PROCTOR_HOME, "logs"), { recursive: true });
  fs.writeFileSync(
    path.join(made, "readings.json"),
    `${JSON.stringify(await site.readings(), null, 1)}\n`,
  );

  replaceIn(database, site.dir, NOWHERE);
  replaceIn(database, `/tmp/proctor-${process.getuid()}`, `${NOWHERE}/sockets`);
  // On Linux, a supervisor's start time ends with the id of the boot.
  const [, boot] = /"started":"\d+@([\w-]+)"/.exec(fs.readFileSync(database, "latin1")) ?? [];
  if (boot) replaceIn(database, boot, "boot");
  for (const file of ["proctor.db", "readings.json"]) {
    const text = fs.readFileSync(path.join(made, file), "latin1");
    for (const local of [ROOT, `${os.tmpdir()}/`, `${os.homedir()}/`])
      assert(!text.includes(local), `${file} holds ${local}`);
  }
  fs.cpSync(made, folder, { recursive: true });
  console.log(`Wrote ${folder}`);
}

try {
  await runPlans();
  await servePlans();
  await hire(await makeDeals());
  await keep(path.join(ROOT, "test/project/fixtures", version));
} finally {
  await site.dispose();
}
