/**
 * What the dashboard says of runs and steps is true, and what it does is what the person saw.
 * @module-tag slow
 */

import { expect } from "vitest";
import { Store } from "../../src/store/store.ts";
import { configured } from "../limits/support.ts";
import { serve } from "../serve/support.ts";
import {
  inOrder,
  item,
  Project,
  sideBySide,
  test,
  until,
  WRITE,
  writes,
} from "../support/project.ts";
import { openPage } from "./browser-support.ts";
import { watch } from "./watch-support.ts";

async function dashboardOf(context, project) {
  const server = await serve(project);
  const view = await openPage(context, project);
  const api = (path, body) =>
    fetch(`${server.url}/api/${path}`, {
      headers: server.headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
  return {
    ...view,
    server,
    api,
    get: async (path) => (await api(path)).json(),
    go: (route) => view.visit(server, route),
    card: (name) => view.page.getByRole("article", { name }),
  };
}

test("a step that broke another's check, and the steps around it, are described as they are", async ({
  project,
  skip,
  onTestFinished,
}) => {
  const flaky =
    "accept: test -f f.txt && { test -f $NOTES/again || { touch $NOTES/again; echo lost a race; false; }; }";
  project.create(
    inOrder(item("f", flaky), item("a", "accept: test -f a.txt && test ! -f b.txt"), writes("b")),
  );
  project.agent(`${WRITE}; report '{"cost_usd": 0.05}'`);
  const { json } = (await project.run("--attempts", "1")).exits(1);
  const { page, sees, region, go } = await dashboardOf({ skip, onTestFinished }, project);
  const broken =
    /Its check .?test -f a.txt && test ! -f b.txt.? now fails on the branch, since b landed/;

  await go(`runs/${json.run}/b`);
  await sees(/Its commit \w+ is still on the branch/);
  expect(await page.innerText("main")).not.toContain("did not land");
  await go(`runs/${json.run}/a`);
  await sees(broken);
  await go(`runs/${json.run}/f`);
  await sees("lost a race", region("Measured").locator("pre"));
  await go(`runs/${json.run}`);
  await sees("1 broken", region("Landed"));
  await sees("1 proved", region("Landed"));
  await sees("$0.05", region("Plan"));
  for (const command of ["status", "report"])
    expect((await project.proctor(command)).stdout).toMatch(broken);

  project.write({ "plan.md": inOrder(item("f", flaky), writes("c"), writes("d")) });
  project.agent("true");
  (await project.run("--attempts", "2")).exits(1);
  await sees("$0.10 for steps that have left the plan", region("Cost"));
  const bars = region("Timeline");
  expect(await bars.getByTitle(/^a \(no longer in the plan\)/).getAttribute("href")).toBeNull();
  await bars.getByRole("link", { name: /^c, attempt 1/ }).dispatchEvent("click");
  await region("Attempt 1").waitFor();
  await go(`runs/${json.run}/d`);
  await sees("It waits for c, which failed.");
});

test("an act falls only on what was shown, and only once", async ({
  project,
  skip,
  onTestFinished,
}) => {
  const gated = ["g1", "g2", "g3"].map((id) => `[approval] ${writes(id)}`);
  project.create(sideBySide(...gated, writes("edits")), {
    value: "1\n",
    "tests/value.sh": "grep -q 1 value\n",
  });
  project.agent(`case $STEP$TRY in
    edits1) echo 2 > value; echo 'grep -q 2 value' > tests/value.sh; report '{"test_change": "It is two now"}' ;;
    edits*|g*) raise $STEP; wait_for never ;;
  esac; ${WRITE}`);
  project.run("--wait", "--check", "sh tests/value.sh");
  const { page, sees, press, go, card, get, api } = await dashboardOf(
    { skip, onTestFinished },
    project,
  );
  await go("inbox");
  await sees("The agent says: It is two now", card("Test edit"));
  await sees("-grep -q 1 value");
  const { waiting } = await get("overview");
  const [first, edit] = [waiting[0], waiting.at(-1)];
  const steer = (act) => api(`runs/${first.run}/steer`, act);

  const approve = (id) => card(`Build ${id}`).getByRole("button", { name: "Approve" });
  const [box, next] = [await approve("g1").boundingBox(), await approve("g2").boundingBox()];
  await page.mouse.click(box.x + 5, box.y + 5);
  await card("Build g1").waitFor({ state: "detached" });
  await page.mouse.click(box.x + 5, box.y + 5);
  expect(await approve("g2").boundingBox()).toEqual(next);
  await project.raised("g1");
  expect((await project.status()).step("g2").state).toBe("input-required");

  const stale = await steer({ act: "reject", step: "g1", text: "No", version: first.version });
  expect(stale.status).toBe(409);
  expect((await project.status()).step("g1").state).toMatch(/working|submitted/);

  await press("Reject…", card("Test edit"));
  await page.getByLabel("Why?").fill("Keep it at one");
  await page.keyboard.press("Control+Enter");
  await sees("They said: Keep it at one", card("Being redone"));
  expect(await page.evaluate("document.activeElement.closest('.steady') !== null")).toBe(true);
  await project.raised("edits");
  expect(await card("Being redone").getByRole("button").count()).toBe(0);
  expect((await steer({ act: "approve", key: edit.key })).status).toBe(409);
  // A caller that names no version is served, and its second objection fails nothing.
  expect((await steer({ act: "reject", step: "edits", text: "And the other" })).status).toBe(200);
  expect((await project.status()).step("edits").state).not.toBe("failed");

  await go(`runs/${first.run}/g1`);
  await page.getByRole("button", { name: "Retry" }).dblclick();
  await sees("the work under way is set aside", page.getByRole("dialog"));
  (await project.proctor("tell", "Use tabs")).exits(0);
  await sees("Your correction to all steps: Use tabs");
  await press("Retry", page.getByRole("dialog"));
  await sees("Nothing was done, because step g1 has changed");
});

test("what is stuck needs its person until they decide", async ({
  project,
  skip,
  onTestFinished,
}) => {
  project.create(inOrder(writes("a"), writes("b")));
  project.agent(`report '{"cost_usd": 2}'; test $STEP = b || ${WRITE}`);
  const { run } = (await project.run("--max-cost", "1", "--attempts", "1")).exits(3).json;
  const { page, sees, press, region, go, card, api } = await dashboardOf(
    { skip, onTestFinished },
    project,
  );
  await go(`runs/${run}`);
  await sees("max-cost", region("Needs you"));
  await go("inbox");
  await press("Resume run", card("Stopped"));
  await sees(/proctor run plan.md/, page.getByRole("dialog"));
  const cap = page.getByRole("dialog").getByLabel("its max-cost is $1.00");
  await cap.fill("2");
  await cap.press("Enter");
  await sees("The run has already spent $2.00, so give a higher max-cost.");
  await card("Stopped").getByRole("button", { name: "Resume run" }).press("Enter");
  await cap.fill("9");
  await cap.press("Enter");
  await until(async () => (await project.status()).json.state === "failed");
  expect((await project.proctor("status")).stdout.match(/--max-cost\S*/g)).toEqual([
    "--max-cost=9",
  ]);
  await sees("Retry it, correct it or skip it", card("Failed: Build b"));
  expect(await page.title()).toBe("(1) proctor");
  await go(`runs/${run}`);
  await press("Cancel run");
  await press("Cancel run", page.getByRole("dialog"));
  await sees("Nothing waits for you", region("Needs you"));
  await sees("after it had failed. Step b failed");
  expect((await project.proctor("report")).stdout).toContain("after it had failed. Step b failed");
  await go(`runs/${run}/b`);
  await press("Retry");
  const notice = page.locator(".notice");
  await sees(/will start again when the run is resumed.*The run is not up/s, notice);
  expect(await notice.innerText()).not.toMatch(/proctor run|--/);
  await press("Resume now", notice);
  await press("Resume now", page.getByRole("dialog"));
  await sees("The run has been resumed", notice);
  await until(async () => (await project.status()).json.state === "failed");

  (await project.run("--fresh", "--attempts", "1")).exits(1);
  await sees("A later run of the same plan has replaced this one");
  expect(await page.getByRole("button", { name: /Tell|Skip/ }).count()).toBe(0);
  expect((await api(`runs/${run}/steer`, { act: "tell", text: "Too late" })).status).toBe(409);
});

test("only the count of all that needs a person is called that", async ({
  project,
  skip,
  onTestFinished,
}) => {
  project.create(sideBySide(`${writes("a")} [approval]`, `${writes("b")} [approval]`, writes("c")));
  project.agent("true");
  const { run } = (await project.run("--attempts", "1")).exits(1).json;
  const { page, sees, region, go } = await dashboardOf({ skip, onTestFinished }, project);
  for (const route of ["", `runs/${run}`]) {
    await go(route);
    await sees("2 awaiting input");
    await sees(/^3$/, region("Needs you"));
    expect((await page.locator("main").innerText()).match(/needs? you/gi)).toHaveLength(1);
    expect(await page.title()).toBe("(3) proctor");
  }
});

test("everything says where it is from, and the page says when it is not live", async ({
  project,
  skip,
  onTestFinished,
}) => {
  const other = new Project();
  onTestFinished(() => other.dispose());
  other.env.PROCTOR_HOME = project.env.PROCTOR_HOME;
  const alike = "Move the handler of the route into a module of its own, and keep its name:";
  const many = Array.from({ length: 50 }, (_, at) => `${alike} ${writes(`s${at}`)}`);
  const plan = inOrder(`[approval] ${writes("gated")}`, ...many);
  for (const each of [project, other]) {
    each.create("", { "specs/001/tasks.md": plan });
    (await each.proctor("run", "specs/001/tasks.md", "--agent-cmd", "true")).exits(3);
  }
  const { page, sees, press, region, go, card, server } = await dashboardOf(
    { skip, onTestFinished },
    project,
  );
  const placeOf = ({ dir }) => `${dir.split("/").at(-1)}/repo / specs/001/tasks.md`;
  for (const route of ["", "inbox"]) {
    await go(route);
    for (const each of [project, other]) await sees(placeOf(each));
  }
  await page.getByRole("link", { name: placeOf(other) }).click();
  await page.getByLabel("Find steps").fill("s4");
  await region("Plan").getByRole("link", { name: "Build s42" }).click();
  await sees(placeOf(other), page.locator(".crumb"));
  await page.goBack();
  await sees("11 steps found");

  await go("inbox");
  await card("Approval").first().waitFor();
  server.signal("SIGSTOP");
  try {
    await press("Approve", card("Approval").first());
    await sees("This page is not live");
    await sees("may or may not have been done");
  } finally {
    server.signal("SIGCONT");
  }
  await sees(/^Live$/);
});

test("a resumed run counts only today's spend, and the time for which it was up", async ({
  project,
}) => {
  project.create(inOrder(writes("a"), writes("b")));
  project.agent(`${WRITE}; test $STEP = a && usd=40 || usd=0.5; report "{\\"cost_usd\\": $usd}"`);
  (await project.run("--max-cost", "10")).exits(3);
  const store = new Store(project.env);
  store.deals.write(() => store.deals.run("UPDATE facts SET at = at - 3 * 86400000"));
  store.close();
  (await project.run("--max-cost", "50")).exits(0);
  const { url, headers } = await serve(project);
  const [run] = (await (await fetch(`${url}/api/overview`, { headers })).json()).runs;
  expect(run).toMatchObject({ costUsd: 40.5, lastDay: { costUsd: 0.5 } });
  expect(run.upMs).toBeLessThan(3_600_000);
});

test("a finding that the branch review left open is on the run's page, and needs a person", async ({
  project,
  skip,
  onTestFinished,
}) => {
  const verdict = { approved: false, findings: [{ title: "Say please", text: "It is rude." }] };
  const command = `test $PROCTOR_STEP != branch-review || echo '${JSON.stringify(verdict)}' > $PROCTOR_REPORT`;
  project.create(
    inOrder(writes("a")),
    configured({ reviewer: "critic", agents: { critic: { command } } }),
  );
  project.agent(WRITE);
  const { run } = (await project.run("--review-rounds", "1")).exits(3).json;
  const { sees, region, go } = await dashboardOf({ skip, onTestFinished }, project);
  await go(`runs/${run}`);
  await sees("Say please open, and not fixed", region("Branch review"));
  await sees("left 1 finding open", region("Needs you"));
});

test("`watch` too refuses what was asked of a step that has since changed", async ({
  project,
  skip,
  onTestFinished,
}) => {
  project.create(inOrder(writes("a")));
  project.agent("true");
  (await project.run("--attempts", "1")).exits(1);
  const view = await watch({ skip, onTestFinished }, project);
  await view.shows("The agent changed nothing");
  await view.press("s");
  await view.shows("Skip a");
  (await project.proctor("tell", "--step", "a", "Write the file")).exits(0);
  await view.press("y");
  await view.shows("Nothing was done");
  expect((await project.status()).step("a").state).toBe("pending");
  await view.press("y");
  await view.shows("Skipped a");
});
