import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { createProgram } from "../../src/cli/grammar/program.ts";
import { need } from "../support/programs.ts";
import { test as projectTest, ROOT } from "../support/project.ts";

const read = (file) => fs.readFileSync(new URL(`../../${file}`, import.meta.url), "utf8");

test.for(["run-plan.yml", "audit-branch.yml", "prove-pull-request.yml"])(
  "%s uses real commands, as the manual shows them",
  (name) => {
    const { jobs } = parse(read(`examples/workflows/${name}`));
    const scripts = Object.values(jobs).flatMap(({ steps }) =>
      steps.flatMap(({ run }) => run ?? []),
    );
    expect(scripts.join("\n")).not.toContain("${{"); // An expression there would be run as shell code.
    const lines = scripts.join("\n").match(/^proctor .*/gm);
    expect(read("docs/integrating/ci.md")).toContain(lines[0]);
    for (const line of lines) {
      const [, verb, ...words] = line.split(" ");
      const command = createProgram().commands.find((one) => one.name() === verb);
      const { operands, unknown } = command.parseOptions(words);
      expect(unknown).toEqual([]);
      expect(operands.length).toBeLessThanOrEqual(command.registeredArguments.length);
    }
  },
);

test("actionlint accepts the example workflows", { tags: "slow" }, (context) => {
  const cwd = `${ROOT}/examples/workflows`;
  const options = { cwd, encoding: "utf8" };
  expect(execFileSync(need(context, "actionlint"), fs.readdirSync(cwd), options)).toBe("");
});

projectTest("the workflow saves a branch that has commits", { tags: "slow" }, ({ project }) => {
  const { steps } = parse(read("examples/workflows/run-plan.yml")).jobs.run;
  const { run } = steps.find(({ name }) => name?.startsWith("Save the branch"));
  const job = { GITHUB_RUN_ID: "7", GITHUB_RUN_ATTEMPT: "1", RUNNER_TEMP: project.dir };
  const bundle = `${project.dir}/report/branch.bundle`;
  function isSaved() {
    const env = { ...project.env, ...job };
    execFileSync("bash", ["-ec", run], { cwd: project.repo, env, stdio: "pipe" });
    return fs.existsSync(bundle);
  }
  project.create("");
  expect(isSaved()).toBe(false);
  project.git("switch", "--quiet", "--create", "proctor/7-1");
  expect(isSaved()).toBe(false);
  const tip = project.commit({ "a.txt": "" });
  project.git("switch", "--quiet", "main");
  expect(isSaved()).toBe(true);
  project.git("branch", "-D", "proctor/7-1");
  project.git("fetch", bundle, "refs/heads/*:refs/heads/*");
  expect(project.git("rev-parse", "proctor/7-1")).toBe(tip);
});
