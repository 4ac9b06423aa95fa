// `proctor watch` in tmux: the time from a key to the redraw, on a huge run over that on a small
// one, and its idle cost.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { busyRun, hugeRun, PROCTOR, writeFullLog } from "./sample-runs.mjs";
import { median } from "./support.mjs";

const PRESSES = 41;
const IDLE_MS = 10_000;
const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "proctor-bench-")));

/**
 * Starts `proctor watch` in tmux's control mode, which streams the pane's output to this script.
 */
function watch({ repo, env }, name) {
  const server = ["-u", "-S", path.join(dir, `${name}.socket`), "-f", "/dev/null"];
  const tmux = (...args) => execFileSync("tmux", [...server, ...args], { env, encoding: "utf8" });
  tmux(
    "new-session",
    "-d",
    "-x",
    "120",
    "-y",
    "40",
    "-c",
    repo,
    process.execPath,
    PROCTOR,
    "watch",
  );
  const client = spawn("tmux", [...server, "-C", "attach"], {
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const stat = `/proc/${tmux("display", "-p", "#{pane_pid}").trim()}/stat`;
  let output = "";
  client.stdout.setEncoding("latin1").on("data", (text) => (output += text));
  // tmux cuts the output into lines of its own, even in the middle of a character.
  const drawn = () => Buffer.from(output.replace(/\n%output %\d+ /g, ""), "latin1").toString();
  const hasDrawn = (sign, text = drawn()) =>
    text.includes(sign) && text.includes("[?2026l", text.indexOf(sign));
  return {
    type: (text) => tmux("send-keys", "-l", text),
    close: () => tmux("kill-server"),
    frames: () => drawn().split("[?2026l").length - 1,
    cpuMs: () =>
      fs
        .readFileSync(stat, "utf8")
        .split(" ")
        .slice(13, 15)
        .reduce((sum, ticks) => sum + ticks * 10, 0),
    async shows(pattern) {
      for (let tries = 0; !pattern.test(tmux("capture-pane", "-p")); tries++) {
        if (tries === 1500) throw new Error(`${name} never showed ${pattern}`);
        await sleep(200);
      }
    },
    /** Times a key press, until a frame that contains the text `sign` has been drawn. */
    async time(key, sign) {
      output = "";
      const start = performance.now();
      const signal = AbortSignal.timeout(10_000);
      client.stdin.write(`send-keys ${key}\n`);
      while (!hasDrawn(sign))
        await once(client.stdout, "data", { signal }).catch((cause) => {
          const screen = tmux("capture-pane", "-p");
          throw new Error(`After ${key}, ${name} never drew ${sign}:\n${screen}`, { cause });
        });
      return performance.now() - start;
    },
  };
}

/** Times `move` on the small and the huge run alternately. `undo` restores the view after each. */
async function compare(what, move, undo) {
  const times = [[], []];
  for (let press = 0; press < PRESSES; press++)
    for (const [at, view] of views.entries()) {
      times[at].push(await view.time(...move));
      await view.time(...undo);
    }
  const [small, huge] = times.map(median);
  console.log(
    `${what}: ${(huge / small).toFixed(2)} (${huge.toFixed(1)} ms over ${small.toFixed(1)} ms)`,
  );
}

async function idle(what, view) {
  await sleep(2000);
  const [cpuMs, frames] = [view.cpuMs(), view.frames()];
  await sleep(IDLE_MS);
  const share = ((view.cpuMs() - cpuMs) / IDLE_MS) * 100;
  console.log(`Idle on ${what}: ${share.toFixed(1)}% of a core, ${view.frames() - frames} redraws`);
}

async function measureOutput(what) {
  await compare(`Opening a step with ${what}`, ["Enter", "[Output]"], ["Left", "Steps"]);
  for (const view of views) await view.time("Enter", "[Output]");
  // A log that fits the screen has no page to go back to.
  for (const view of views) await view.shows(/↑ more/);
  await compare(`Paging through ${what}`, ["PageUp", "paused"], ["End", "live"]);
  for (const view of views) await view.time("Left", "Steps");
}

const samples = [busyRun(path.join(dir, "small")), hugeRun(path.join(dir, "huge"))];
const views = [];
try {
  await sleep(8000);
  views.push(watch(samples[0], "small"), watch(samples[1], "huge"));
  const [small, huge] = views;
  await small.shows(/7 of 14/);
  await huge.shows(/of 1,000 landed/);
  await compare("Moving, while steps land", ["Down", "❯"], ["Up", "❯"]);
  for (let landed = 100; landed < 1000; landed += 100)
    await huge.shows(new RegExp(`[${landed / 100}-9]\\d\\d of 1,000`));
  await huge.shows(/999 of 1,000/);
  small.type("/search\r");
  huge.type("/flood\r");
  await Promise.all([small.shows(/❯ . search/), huge.shows(/❯ . flood/)]);
  await compare("Moving, with 999 landed", ["Down", "❯"], ["Up", "❯"]);
  await measureOutput("the log as it is kept");

  await measureOutput(`a log of ${writeFullLog(samples[1].env)} MB`);
  await idle("the plan", huge);
  huge.type("\r");
  await idle("the step", huge);
} finally {
  for (const view of views) view.close();
  await Promise.all(samples.map(({ run }) => run.kill() && once(run, "exit")));
  fs.rmSync(dir, { recursive: true, force: true });
}
