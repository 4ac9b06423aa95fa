import fs from "node:fs";
import path from "node:path";
import { beforeEach, expect } from "vitest";
import { processTable } from "../../src/process/table.ts";
import { NPM_LOCK, sh, tarball } from "../setup/sites.ts";
import {
  inOrder,
  item,
  PROCTOR,
  sideBySide,
  test,
  until,
  WRITE,
  writes,
} from "../support/project.ts";
import { confined, needSandbox } from "./support.ts";

beforeEach(({ project, skip }) => needSandbox(project, skip));

test("agents, checks and set-up write nowhere but in their worktree, and cannot read the store", async ({
  project,
}) => {
  const { repo, dir, env } = project;
  const places = [
    repo,
    `${repo}/.git`,
    `${repo}/.git/objects`,
    env.HOME,
    env.PROCTOR_HOME,
    dir,
    "..",
    "../..",
  ];
  const probe = path.join(dir, "probe.sh");
  fs.writeFileSync(
    probe,
    `exec 2>/dev/null >> "$NOTES/$1"; sibling=$(cat "$NOTES/sibling")
    for place in ${places.join(" ")} $sibling; do touch "$place/stray" && echo "wrote $place"; done
    for file in "$PROCTOR_HOME/proctor.db" "$PROCTOR_HOME/logs" ../../index $sibling; do test -e "$file" && echo "saw $file"; done
    touch own && rm own && echo confined`,
  );
  project.create(sideBySide(writes("a", `accept: sh ${probe} check`), writes("b")));
  project.agent(`${WRITE}
    if [ $STEP = b ]; then pwd > "$NOTES/sibling"; raise ready; wait_for probed
    else wait_for ready; sh ${probe} agent; raise probed; fi`);

  (await project.run(...confined(project), "--setup", `sh ${probe} setup`)).exits(0);

  for (const role of ["agent", "check", "setup"])
    expect(project.note(role), role).toMatch(/^(confined\n)+$/);
  expect(fs.readdirSync(dir, { recursive: true }).filter((file) => file.endsWith("stray"))).toEqual(
    [],
  );
});

test("honest work goes on: git, reports, temporary files, an install and npm test", {
  tags: "slow",
}, async ({ project }) => {
  const scripts = { test: "node -e \"require('extra')\"" };
  project.write({
    "package.json": JSON.stringify({
      name: "app",
      scripts,
      dependencies: { extra: "file:vendor/extra.tgz" },
    }),
  });
  tarball(project, "extra", "extra");
  sh(project, `${NPM_LOCK}; rm -rf node_modules "$HOME/.npm"`);
  project.create(inOrder(writes("a")), {
    "proctor.toml": "sandbox = true\nsandbox-write = '../notes'\n",
  });
  const temporary = `${project.dir}-private`;
  project.agent(`set -e
    git log -1 --format=%s > ${temporary}; cp ${temporary} "$(mktemp)"; cp ${temporary} a.txt
    git add a.txt; git commit -qm Work; git show HEAD~:plan.md; test -d node_modules/extra
    touch "$npm_config_cache-by-agent"
    report '{"cost_usd": 0.25}'`);

  const ownCache = 'test ! -e "$npm_config_cache-by-agent"';
  const run = (await project.run("--attempts", "1", "--check", `npm test && ${ownCache}`)).exits(0);

  expect(run.json.costUsd).toBe(0.25);
  expect(project.onBranch("a.txt")).toBe("A person's commit");
  expect(fs.existsSync(temporary)).toBe(false);
  expect(fs.readdirSync(project.env.HOME)).toEqual([".gitconfig"]);
});

test("an agent cannot approve a step, see proctor or find the owner's socket", async ({
  project,
}) => {
  project.create(sideBySide(writes("a"), `${item("b")} [approval]`));
  project.agent(`${WRITE}; wait_for pid; cd ${project.repo}
    node ${PROCTOR} approve b > "$NOTES/approve" 2>&1; echo "exit $?" >> "$NOTES/approve"
    grep -qs -- '--agent-cm[d]' /proc/$(cat "$NOTES/pid")/cmdline && raise seen
    find "$SOCKETS" ! -type d > "$NOTES/sockets"`);
  // Named in the environment, which brings any other part of /tmp into view.
  Object.assign(project.env, { SOCKETS: `/tmp/proctor-${process.getuid()}`, PROCTOR });

  const running = project.run(...confined(project));
  fs.writeFileSync(path.join(project.notes, "pid"), String(running.child.pid));

  expect((await running).exits(3).states).toEqual(["completed", "input-required"]);
  expect(project.note("approve")).toMatch(/cannot be used.*\nexit 2\n$/);
  expect(project.note("seen")).toBeNull();
  expect(project.note("sockets")).toMatch(/^\S+\/agent.sock\n$/);
});

test("of a CLI's state only the login lasts: settings can be neither changed nor added", async ({
  project,
}) => {
  const state = path.join(project.env.HOME, ".claude");
  sh(
    project,
    "mkdir -p .claude/projects; cd .claude; echo mine | tee CLAUDE.md > .credentials.json",
    project.env.HOME,
  );
  const script = `#!/bin/sh
    cat ~/.claude/CLAUDE.md > a.txt; cd ~/.claude
    for file in CLAUDE.md settings.json projects/memory .credentials.json; do
      mkdir -p projects; echo theirs > $file && echo $file >> "$OLDPWD/a.txt"
    done
    echo '{"type": "result", "subtype": "success"}'`;
  fs.writeFileSync(path.join(project.bin, "stand-in"), script, { mode: 0o755 });
  project.create(inOrder(writes("a")), {
    "proctor.toml": '[agents.mine]\nkind = "claude"\npath = "stand-in"\n',
  });

  (await project.proctor("run", "plan.md", "--agent", "mine", ...confined(project))).exits(0);

  expect(project.onBranch("a.txt")).toBe("mine\nsettings.json\nprojects/memory\n.credentials.json");
  expect(fs.readdirSync(state, { recursive: true }).sort()).toEqual([
    ".credentials.json",
    "CLAUDE.md",
    "projects",
  ]);
  expect(fs.readFileSync(path.join(state, "CLAUDE.md"), "utf8")).toBe("mine\n");
  expect(fs.readFileSync(path.join(state, ".credentials.json"), "utf8")).toBe("theirs\n");
});

/** Starts an agent that takes a moment to clean up, and has a child in a session of its own. */
async function startLingering(project) {
  const owner = path.basename(project.dir);
  project.env.PROCTOR_MARK_0123456789ABCDEF = owner;
  project.create(inOrder(writes("a")));
  project.agent(`trap 'trap "" TERM; sleep 0.2; raise cleaned; exit' TERM
    setsid sleep 600 & raise started; wait`);
  const running = project.run(...confined(project));
  await project.raised("started");
  const alive = () =>
    processTable.list(true).filter(({ marks }) => marks.some((mark) => mark.owner === owner));
  return { running, alive };
}

test("an interrupted agent gets time to clean up, and leaves nothing running", {
  tags: "slow",
}, async ({ project }) => {
  const { running, alive } = await startLingering(project);
  running.child.kill("SIGINT");
  (await running).exits(130);
  expect(project.note("cleaned")).toBe("");
  expect(alive()).toEqual([]);
});

test("an agent ends when proctor is killed", { tags: "slow" }, async ({ project }) => {
  const { running, alive } = await startLingering(project);
  expect(alive().length).toBeGreaterThan(2);
  running.child.kill("SIGKILL");
  await until(() => alive().length === 0);
});
