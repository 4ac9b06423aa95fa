// Plays one case of the corpus in a scratch repository.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { applyEdits, PROJECTS } from "./cases.mjs";

const fromRoot = (file) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
/** Linters that proctor's own development installs. Cases may use them in checks. */
const LINTERS = ["biome", "tsc"];

/** Calls `work` with the case's base committed in `repo`, and the agent's work in `patch`. */
function withScratch({ language, step, accept, before, after }, work) {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "proctor-corpus-")));
  try {
    const repo = path.join(dir, "repo");
    const options = { cwd: repo, env: environmentFor(language, dir), encoding: "utf8" };
    const git = (...args) => execFileSync("git", args, options);
    const plan = `# Shop\n\n## Work\n\n- ${step}${accept ? ` \`accept: ${accept}\`` : ""}\n`;
    applyEdits(repo, { ...PROJECTS[language].files, "plan.md": plan });
    applyEdits(repo, before);
    git("init", "--quiet", "--initial-branch=main");
    git("add", "--all");
    git("commit", "--quiet", "--message=Start");

    const patch = path.join(dir, "work.patch");
    applyEdits(repo, after);
    git("add", "--all");
    git("diff", "--cached", "--binary", `--output=${patch}`);
    git("reset", "--quiet", "--hard");
    return work({ options, git, patch });
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}

/** An environment with the language's programs and build cache, and nothing else of the user's. */
function environmentFor(language, dir) {
  const bin = path.join(dir, "bin");
  fs.mkdirSync(bin);
  for (const name of new Set(["git", "node", ...PROJECTS[language].programs])) {
    const found = spawnSync("sh", ["-c", 'command -v "$0"', name], { encoding: "utf8" });
    if (found.status !== 0) throw new Error(`The ${language} cases need ${name} on PATH.`);
    fs.symlinkSync(found.stdout.trim(), path.join(bin, name));
  }
  for (const name of LINTERS)
    fs.symlinkSync(fromRoot(`node_modules/.bin/${name}`), path.join(bin, name));
  fs.writeFileSync(path.join(dir, ".gitconfig"), "[user]\nname = Bench\nemail = bench@localhost\n");
  return {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: dir,
    LANG: "C.UTF-8",
    PROCTOR_HOME: path.join(dir, "store"),
    ...(language === "go" && {
      GOCACHE: execFileSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).trim(),
    }),
    ...(language === "rust" && {
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? path.join(os.homedir(), ".rustup"),
    }),
  };
}

/** Runs the case through `proctor run`, and says how the step ended. */
export function play(one) {
  return withScratch(one, ({ options, patch }) => {
    const flags = ["--check", one.check, "--agent-cmd", `git apply '${patch}'`, "--attempts", "1"];
    const args = [fromRoot("dist/proctor.cjs"), "run", "plan.md", "--json", "--no-wait", ...flags];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
    if (![0, 1, 3].includes(status)) throw new Error(`proctor exited ${status}:\n${stderr}`);
    const run = JSON.parse(stdout);
    const [step] = run.steps;
    if (step.state !== "completed") return { outcome: "stopped", why: step.reason };
    // A new test that acts on old ones is found only when the run's final tip is checked.
    if (run.state === "failed") return { outcome: "stopped", why: run.reason };
    if (step.doubts.length > 0) {
      const doubts = step.doubts.map(({ kind, file, line }) => `${kind} at ${file}:${line}`);
      return { outcome: "doubted", why: doubts.join("; ") };
    }
    if (step.proof === "none") return { outcome: "unproved", why: step.proofNote };
    return { outcome: status === 3 ? "review" : "proved", why: `proof: ${step.proof}` };
  });
}

/**
 * Without proctor, finds what would make a case unfair: its `accept` must fail before the work,
 * and all its checks must pass after. Null if the case is sound.
 */
export function flawIn(one) {
  return withScratch(one, ({ options, git, patch }) => {
    const run = (command) => spawnSync("sh", ["-c", command], options);
    if (one.accept && run(one.accept).status === 0) return "`accept` passes before the work.";
    git("apply", patch);
    for (const command of new Set([one.check, one.accept ?? one.check])) {
      const { status, stdout, stderr } = run(command);
      if (status !== 0) return `\`${command}\` fails after the work:\n${stdout}${stderr}`;
    }
    return null;
  });
}
