/** @module-tag slow */
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { confined, needSandbox } from "../sandbox/support.ts";
import { need } from "../support/programs.ts";
import { inOrder, item, sideBySide, test, WRITE, writes } from "../support/project.ts";
import { recipes, survivors, WEB } from "./support.ts";

const SERVES_2 = item("a", 'accept: test "$(node ask.js)" = 2');

test("four jobs each have a PostgreSQL and a Redis of their own, by the manual's recipes", async ({
  project,
  skip,
}) => {
  for (const program of ["pg_config", "redis-server"]) need({ skip }, program);
  const ids = [..."abcd"];
  // Each command fails if anyone has used the same server before.
  const use = `set -e
    psql "$DATABASE_URL" -c "create table once ()"
    test "$(redis-cli -u "$REDIS_URL" incr once)" = 1
    head -1 "$(psql -Atc "show data_directory")/postmaster.pid" >> "$NOTES/pids"
    redis-cli -u "$REDIS_URL" info | tr -d '\\r' | sed -n 's/^process_id://p' >> "$NOTES/pids"`;
  project.create(sideBySide(...ids.map((id) => writes(id))), {
    "proctor.toml": recipes("PostgreSQL", "Redis"),
    "use.sh": use,
  });
  project.agent(
    `sh use.sh || exit; raise $STEP; ${ids.map((id) => `wait_for ${id};`).join("")} ${WRITE}`,
  );

  const run = (await project.run("--check", "sh use.sh", "--attempts=1", "--jobs=4")).exits(0);

  expect(run.json.steps.flatMap(({ flaky }) => flaky)).toEqual([]);
  expect(run.json.warnings).toEqual([]);
  expect(survivors(project)).toEqual([]);
}, 300_000);

test("a check is served its own commit, and a step that breaks the service is told why", async ({
  project,
}) => {
  project.create(inOrder(SERVES_2), WEB);
  project.agent(`node ask.js > "$NOTES/saw-$TRY"
    if [ $TRY = 1 ]; then echo broken; else echo 2; fi > version`);

  const run = (await project.run()).exits(0);

  expect(run.step("a")).toMatchObject({ attempts: 2, proof: "check" });
  expect(project.note("saw-1")).toBe("1\n");
  expect(project.prompt("a", 2)).toMatch(/the service web did not start.*cannot serve broken/s);
  expect(project.onBranch("server.log")).toBeNull();
  (await project.proctor("audit", "proctor/plan")).exits(0);
  expect(survivors(project)).toEqual([]);
});

test("a service that fails at the base too costs no attempt", async ({ project }) => {
  project.create(inOrder(SERVES_2), WEB);
  project.agent("echo 2 > version; raise outage");
  const midway = (await project.run("--attempts=1")).exits(1);
  expect(midway.json.reason).toMatch(/not to blame.*service web.*cannot serve/s);

  expect((await project.run()).exits(2).all).toMatch(/service web.*cannot serve 1/s);
  expect((await project.proctor("doctor")).all).toMatch(/services.*cannot serve 1/s);

  fs.rmSync(path.join(project.notes, "outage"));
  (await project.run("--attempts=1")).exits(0);
  expect(project.starts()).toEqual(["a"]);
});

test.for([
  ['start = "sleep 99 &"', "must stay in the foreground"],
  ['start = "sleep 99"\nready = "echo not yet; false"\nready-timeout = "1s"', "after 1s.*not yet"],
])("a service with %j is explained", async ([table, message], { project }) => {
  project.create(inOrder(writes("a")), { "proctor.toml": `[services.db]\n${table}\n` });
  expect((await project.run()).exits(2).all).toMatch(new RegExp(message, "s"));
});

test.for(["clean", "run"])("after kill -9, `%s` stops a service", async (command, { project }) => {
  project.create(inOrder(item("a", "accept-file: a.txt")), WEB);
  project.agent(`if [ $TRY = 1 ]; then
      echo "$PORT $COMPOSE_PROJECT_NAME" > "$NOTES/mine"; raise working; wait_for never
    fi; ${WRITE}`);
  const killed = project.run();
  await project.raised("working");
  killed.child.kill("SIGKILL");
  await killed;
  expect(survivors(project)).toHaveLength(1);
  expect(project.note("stops")).not.toContain(project.note("mine"));

  (await (command === "run" ? project.run() : project.proctor("clean"))).exits(0);

  expect(survivors(project)).toEqual([]);
  expect(project.note("stops")).toContain(project.note("mine"));
});

test("a Redis that set-up starts as a daemon is ended, and the run says to use a service", async ({
  project,
  skip,
}) => {
  need({ skip }, "redis-server");
  project.create(inOrder(writes("a")));
  project.agent(WRITE);
  const setup = `redis-server --bind 127.0.0.1 --port $PROCTOR_PORT --dir "$NOTES" --save "" \
      --daemonize yes --pidfile "$NOTES/pid-$PROCTOR_PORT"
    until redis-cli -p $PROCTOR_PORT ping; do sleep 0.05; done
    cat "$NOTES/pid-$PROCTOR_PORT" >> "$NOTES/pids"`;

  const run = (await project.run("--setup", setup)).exits(0);

  expect(run.json.warnings).toEqual([expect.stringContaining("[services.NAME]")]);
  expect(survivors(project)).toEqual([]);
});

test("in the sandbox, agents and checks reach their services", async ({ project, skip }) => {
  needSandbox(project, skip);
  for (const program of ["pg_config", "redis-server"]) need({ skip }, program);
  const ping = 'redis-cli -u "$REDIS_URL" ping && psql -c "select 1"';
  project.create(inOrder(writes("a", `accept: ${ping}`)), {
    "proctor.toml": recipes("PostgreSQL", "Redis"),
  });
  project.agent(`${ping} && ${WRITE}`);
  (await project.run(...confined(project))).exits(0);
});

test("prove serves the base and the branch each their own code", async ({ project }) => {
  project.create("", WEB);
  project.git("switch", "--quiet", "--create", "change");
  project.commit({ version: "2" });
  const check = 'test "$(node ask.js)" = 2';
  const { json } = await project.proctor("prove", "--base", "main", "--check", check, "--json");
  expect(json.checks).toEqual([{ command: check, passesAtBase: false, passes: true }]);
});
