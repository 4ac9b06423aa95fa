// `proctor demo`: examples/demo through the real engine, in a repository and a store of its own.

import { cpSync, mkdtempSync, realpathSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "../actions/run/run.ts";
import { loadSettings } from "../config/settings.ts";
import { withCommandContext } from "../context/command-context.ts";
import { Git } from "../git/git.ts";
import { gitVersion } from "../git/repository.ts";
import type { RunState } from "../rules/state.ts";
import { quote } from "../text/shell.ts";
import { Progress } from "../views/progress.ts";
import { paintFor } from "../views/style.ts";
import { summaryText } from "../views/summary.ts";
import { removeFolder } from "../worktree/remove.ts";
import { adviceText, ownCommand } from "./advice.ts";
import { lessonsOf } from "./demo-lessons.ts";
import { interruptible } from "./interrupt.ts";

/** The path is relative to dist/, where the built code runs. */
const EXAMPLE = fileURLToPath(new URL("../examples/demo", import.meta.url));

export function demoCommand({ keep = false }: { keep?: boolean }): Promise<number> {
  return interruptible(async (signal) => {
    const paint = paintFor(process.stdout);
    await gitVersion(process.env);
    const folder = realpathSync(mkdtempSync(path.join(os.tmpdir(), "proctor-demo-")));
    try {
      console.log("A scripted agent builds a bill splitter in a scratch repository.");
      console.log(
        "It says that every step passes, even when it cheats. Proctor checks for itself.\n",
      );
      const { state, status, git } = await runExample(folder, signal);
      // No `carryOn` is given, because the command that resumes the demo would not work from here.
      const summary = summaryText(state, status, {
        mergePreview: null,
        paint,
        everyStep: true,
        runFlag: "",
      });
      const paragraphs = [
        summary.trimEnd(),
        ...(await lessonsOf(state, git, paint)),
        adviceText(keep ? lookAround(folder, state) : tryNext(), paint),
      ];
      console.log(`\n${paragraphs.join("\n\n")}`);
      return status.state === "completed" ? 0 : signal.aborted ? 130 : 1;
    } finally {
      if (!keep) await removeFolder(folder);
    }
  });
}

async function runExample(folder: string, signal: AbortSignal) {
  const env = isolatedEnvironment(folder);
  const root = path.join(folder, "project");
  cpSync(path.join(EXAMPLE, "project"), root, { recursive: true });
  const git = new Git(root, env);
  await git.run(["init", "--quiet", "--initial-branch=main"]);
  await git.run(["config", "user.name", "proctor"]);
  await git.run(["config", "user.email", "proctor@localhost"]);
  await git.run(["add", "--all"]);
  await git.run(["commit", "--quiet", "--message=Start the bill splitter"]);

  const agents = { scripted: { command: `node ${quote(path.join(EXAMPLE, "agent.mjs"))}` } };
  const settings = { ...loadSettings(root), agents, agent: "scripted", wait: false };
  const progress = new Progress(process.stdout);
  return withCommandContext(root, env, async (context) => {
    const { journal } = await run({
      ...context,
      planFile: path.join(root, "plan.md"),
      settings,
      env,
      command: `${ownCommand()} run plan.md --agent-cmd ${quote(agents.scripted.command)}`,
      signal,
      onEvent: (event, { state }) => progress.show(event, state),
    });
    return { state: journal.state, status: journal.status(), git };
  }).finally(() => progress.close());
}

/**
 * The user's environment without their store or their settings for git and Node, and with this Node
 * on PATH.
 */
function isolatedEnvironment(folder: string): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(GIT_(?!EXEC_PATH)|NODE_)/.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    PATH: [path.dirname(process.execPath), process.env.PATH].join(path.delimiter),
    PROCTOR_HOME: path.join(folder, "store"),
    GIT_CONFIG_GLOBAL: os.devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    // git reads its global ignore and attributes files from here, whatever its configuration.
    XDG_CONFIG_HOME: folder,
  };
}

function tryNext(): [string, string][] {
  return [
    [`${ownCommand()} demo --keep`, "To run it again, and keep the repository to look around in"],
    [`${ownCommand()} init`, "To start on your own work, in its git repository"],
  ];
}

function lookAround(folder: string, { root, branch, attempts }: RunState): [string, string][] {
  const proctor = `PROCTOR_HOME=../store ${ownCommand()}`;
  const refused = attempts.find(({ end }) => end?.as === "refused");
  return [
    [`cd ${quote(root)}`, "The demo's repository has been kept. To go there"],
    refused
      ? [`${proctor} log ${refused.step}`, "To see each attempt's prompt, diff, claim and verdict"]
      : [`${proctor} status`, "To see where the run stands"],
    [`git log --stat ${branch}`, "To see the commits, each with the checks that it passed"],
    [`cd && rm -rf ${quote(folder)}`, "To remove it all"],
  ];
}
