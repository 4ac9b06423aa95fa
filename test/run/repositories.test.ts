import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { item, sideBySide, test, WRITE } from "../support/project.ts";

const check = (id) =>
  item(
    id,
    `accept: test -f ${id}.txt && test -f near/by && git log --stat && git diff --quiet HEAD`,
  );
const PLAN = sideBySide(check("a"), check("b"));
const FILES = { "far/away": "one\ntwo\n", "near/by": "" };

function cloneInto(project, folder, ...flags) {
  const target = path.join(project.dir, folder);
  project.git("clone", "--quiet", ...flags, `file://${project.repo}`, target);
  project.repo = target;
}

const KINDS = {
  "a shallow, sparse clone in a path with spaces and accents"(project) {
    project.create(PLAN, FILES);
    project.commit({ second: "" });
    cloneInto(project, "Mes projets d'été", "--depth=1");
    project.git("sparse-checkout", "set", "--sparse-index", "near");
    project.env.PROCTOR_HOME = path.join(project.dir, "Données de l'appli");
  },
  "a SHA-256 repository with a detached HEAD and no known user"(project) {
    project.git("init", "--quiet", "--object-format=sha256");
    project.commit({ "plan.md": PLAN, ...FILES });
    project.git("switch", "--quiet", "--detach");
    fs.writeFileSync(path.join(project.env.HOME, ".gitconfig"), "[user]\nuseConfigOnly = true\n");
  },
  "a bare repository's linked worktree, with autocrlf"(project) {
    project.create(PLAN, FILES);
    cloneInto(
      project,
      "bare.git",
      "--bare",
      "--config=core.autocrlf=true",
      "--config=core.safecrlf=true",
    );
    project.git("worktree", "add", "../linked", "main");
    project.repo = path.join(project.dir, "linked");
  },
};

for (const [kind, make] of Object.entries(KINDS)) {
  test(`a plan runs in ${kind}`, async ({ project }) => {
    make(project);
    const before = fs.readdirSync(project.repo);
    project.agent(`set -e; git log --stat; test -z "$(git status --porcelain)"; ${WRITE}
      mkdir -p far; echo new > far/$STEP
      if [ $STEP = a ]; then git -c core.safecrlf=false add --sparse far; git commit -m Mine; fi`);

    const run = (await project.run("--attempts", "1")).exits(0);

    expect(run.json.warnings).toEqual([]);
    expect(project.git("diff", "--name-only", "HEAD", "proctor/plan")).toBe(
      "a.txt\nb.txt\nfar/a\nfar/b",
    );
    expect(project.git("status", "--porcelain")).toBe("");
    expect(fs.readdirSync(project.repo)).toEqual(before);
  });
}
