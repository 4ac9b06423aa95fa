// Each script is read by its real shell, and asked as a person asks: with Tab.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { need } from "../support/programs.ts";
import { test } from "../support/project.ts";

/** What is typed after `proctor`, and what one Tab makes of it. */
const CASES = [
  ["doc", "doctor"],
  ["deal unin", "deal uninvite"],
  ["help backu", "help backup"],
  ["a2a send --prot", "a2a send --protocol"],
  ["run roa", "run roadmap.md"],
  ["run roadmap.md --strict --no-sa", "run roadmap.md --strict --no-sandbox"],
  ["run --strict roa", "run --strict roadmap.md"],
  ["run --fanout na", "run --fanout native"],
  ["run --agent=gem", "run --agent=gemini"],
  ["plan --dialect nat", "plan --dialect native"],
  ["status --run roa", "status --run roadmap.md"],
  ["draft -o roa", "draft -o roadmap.md"],
  ["deal add roa", "deal add roadmap.md"],
  ["deal tell --may ag", "deal tell --may agree"],
  ["deal run --spea", "deal run --speaker"],
  ["completion z", "completion zsh"],
  // No file is offered where none is meant, and no flag of a command with the same name.
  ["run --jobs roa", "run --jobs roa"],
  ["skip roa", "skip roa"],
  ["deal run --fano", "deal run --fano"],
];
const typed = CASES.map(([line]) => `proctor ${line}`);
const completed = CASES.map(([, line]) => line);
const RECORDER = 'proctor() { echo "$*" >> "$NOTES/lines"; }';

async function shellIn(context, project, name) {
  const shell = need(context, name);
  fs.writeFileSync(
    path.join(project.notes, "_proctor"),
    (await project.proctor("completion", name)).exits(0).stdout,
  );
  project.write({ "roadmap.md": "" });
  const options = {
    cwd: project.repo,
    env: { ...project.env, TERM: "xterm" },
    timeout: 60_000,
    stdio: "pipe",
  };
  // In a session of its own, so that an interactive shell cannot take the terminal that runs the
  // tests.
  return (args, input) =>
    execFileSync(shell, args, { ...options, input, detached: true }).toString();
}

test("bash completes", async ({ project, skip }) => {
  const bash = await shellIn({ skip }, project, "bash");
  bash(["--norc", "-i"], `${RECORDER}; eval "$(cat "$NOTES/_proctor")"\n${typed.join("\t\n")}\t\n`);
  expect(project.note("lines").trim().split("\n")).toEqual(completed);
});

test.for([
  ["evaluated", 'compinit -u -D; eval "$(cat $NOTES/_proctor)"'],
  ["on its fpath", "fpath=($NOTES $fpath); compinit -u -D"],
])("zsh completes, with the script %s", async ([, load], { project, skip }) => {
  const zsh = await shellIn({ skip }, project, "zsh");
  fs.writeFileSync(
    path.join(project.env.HOME, ".zshrc"),
    `${RECORDER}; PS1='ready>'; autoload compinit; ${load}`,
  );
  const typist = `zmodload zsh/zpty; zpty shell $0 -d -i; zpty -r shell seen '*ready>*'
    for line; do zpty -w shell "$line"$'\\t'; zpty -r shell seen $'*\\r\\r\\n*ready>*'; done; zpty -d shell`;
  zsh(["-f", "-c", typist, need({ skip }, "zsh"), ...typed]);
  expect(project.note("lines").trim().split("\n")).toEqual(completed);
});

test("fish completes", async ({ project, skip }) => {
  const fish = await shellIn({ skip }, project, "fish");
  const ask =
    "source $NOTES/_proctor; for line in $argv; echo (complete -C $line | string split -f1 \\t)[1]; end";
  const offers = fish(["--no-config", "-c", ask, ...typed]).split("\n");
  expect(
    CASES.map(([line], index) => line.replace(/\S+$/, (word) => offers[index] || word)),
  ).toEqual(completed);
});

test("another shell is refused, with the choices", async ({ project }) => {
  expect((await project.proctor("completion", "csh")).exits(2).stderr).toContain("bash, zsh, fish");
});
