import { expect } from "vitest";
import { loadSettings } from "../../src/config/settings.ts";
import { UserError } from "../../src/errors.ts";
import { test } from "../support/project.ts";

function load(project, toml, flags) {
  project.write({ "proctor.toml": toml });
  return loadSettings(project.repo, flags);
}

test("flags beat the file, which beats the defaults", ({ project }) => {
  expect(loadSettings(project.repo)).toMatchObject({
    jobs: 4,
    verifyJobs: 4,
    attempts: 3,
    timeout: 1_800_000,
  });

  const toml = 'agent = "codex"\njobs = 2\ncheck = ["a", "b"]\ncheck-timeout = "1h30m"\n';
  expect(load(project, toml)).toMatchObject({
    agent: "codex",
    verifyJobs: 2,
    check: ["a", "b"],
    checkTimeout: 5_400_000,
  });
  const flags = { agentCmd: "mine", jobs: "8", check: ["c"] };
  expect(load(project, toml, flags)).toMatchObject({
    agent: undefined,
    agentCmd: "mine",
    jobs: 8,
    check: ["c"],
  });
});

test("a file as people save it reads like a clean one", ({ project }) => {
  const clean = load(project, 'jobs = 2\ncheck = ["make test"]\ntest-edits = "allow"\n');
  expect(
    load(project, '\ufeffjobs = "2"\r\ncheck = " make test "\r\ntest-edits = "Allow"'),
  ).toEqual(clean);
});

test.for([
  ["check = “make”", /^proctor\.toml:1: .*straight quotes/],
  ["jobs = 1\njobs = 2", /^proctor\.toml:2: /],
  ["check_timeout = '1m'", /check_timeout is not a setting; write check-timeout/],
  ["[agents.mine]\ncommand = 'x'\njobs = 2", /move it above the first \[table\]/],
  [
    "jobs = 0\ntimeout = 30",
    /jobs must be a whole number.*\n.*timeout must be a duration with its unit/,
  ],
  ["commit-message = '{titel}'", /commit-message may use only \{title\}/],
  ["agent = 'claude'\nagent-cmd = 'x'", /keep one of them/],
  [Buffer.from("\ufeffjobs = 2", "utf16le"), /save it as UTF-8/],
])("a mistake is named with its remedy (%#)", ([toml, message], { project }) => {
  expect(() => load(project, toml)).toThrow(UserError);
  expect(() => load(project, toml)).toThrow(message);
});

test("a bad flag is named as a flag", ({ project }) => {
  expect(() => load(project, "", { verifyJobs: "many" })).toThrow(
    /^--verify-jobs must be a whole number/,
  );
});
