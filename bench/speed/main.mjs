// What supervision costs, as ratios within one run. Use a quiet machine. To run only some
// benchmarks, pass their names (see PARTS).
import os from "node:os";
import path from "node:path";
import { range, ScratchDir } from "../scratch-dir.mjs";
import { median } from "../support.mjs";
import { copies, large } from "./disk.mjs";
import { monorepo } from "./monorepo.mjs";
import { PlanRunners } from "./runners.mjs";

const UNEVEN_SECONDS = [6, 2, 4, 4, 4, 2, 2, 6, 6, 4, 4, 4];
const SUITE_SECONDS = 1.5;

const show = (what, ratio, target = "") =>
  console.log(`${ratio.toFixed(2).padStart(7)}  ${what}${target && ` (target: ${target})`}`);

/**
 * Runs each of `timers` in turn, `rounds` times over, and gives the median of each one's ratio to
 * the first.
 */
async function ratios(rounds, ...timers) {
  const rows = [];
  for (const _ of range(rounds)) {
    const row = [];
    for (const timer of timers) row.push(await timer());
    rows.push(row);
  }
  return timers.slice(1).map((_, index) => median(rows.map((row) => row[index + 1] / row[0])));
}

/** The whole machine's CPU time, since a process is not told of what its detached children use. */
const busyMs = () => os.cpus().reduce((sum, { times }) => sum + times.user + times.sys, 0);

const PARTS = {
  async overhead(run) {
    const job = { ids: range(60), files: 1000 };
    const [proctor, ralphy] = await ratios(
      5,
      () => run.loop(job),
      () => run.proctor(job),
      () => run.ralphy(job),
    );
    show("proctor over a shell loop, on 60 instant steps in 1,000 files", proctor, "at most 2");
    show("ralphy, which checks nothing, over that loop", ralphy);
  },

  async parallel(run) {
    const job = {
      ids: UNEVEN_SECONDS.map((seconds, index) => `s${index}-${seconds}`),
      files: 100,
      together: true,
    };
    const slots = [0, 0, 0, 0];
    for (const seconds of UNEVEN_SECONDS) slots[slots.indexOf(Math.min(...slots))] += seconds;
    const ideal = Math.max(...slots) + SUITE_SECONDS;
    const flags = ["--jobs", "4", "--check", `sleep ${SUITE_SECONDS}`];
    show(
      "proctor over the ideal, on 12 uneven steps with a suite",
      (await run.proctor({ ...job, flags })) / ideal,
      "at most 1.15",
    );
    show("ralphy, which runs no suite, over that ideal", (await run.ralphy(job)) / ideal);
  },

  async steps(run) {
    const perStep = (count) => async () =>
      (await run.proctor({ ids: range(count), files: 100 })) / count;
    show(
      "a step among 300, over one among 30",
      ...(await ratios(3, perStep(30), perStep(300))),
      "at most 1.2",
    );
  },

  async width(run) {
    const cpuFor = (count) => async () => {
      const before = busyMs();
      await run.proctor({ ids: range(count), files: 100, together: true, flags: ["--jobs", "16"] });
      return busyMs() - before;
    };
    show(
      "the CPU time of 1,000 instant steps at 16 jobs, over that of 100",
      ...(await ratios(1, cpuFor(100), cpuFor(1000))),
      "at most 11",
    );
  },

  async files(run) {
    const job = (files) => ({ ids: range(30), files });
    const both = (files) => [() => run.proctor(job(files)), () => run.loop(job(files))];
    const [smallLoop, large, largeLoop] = await ratios(1, ...both(2000), ...both(20_000));
    show("proctor in 20,000 files, over 2,000", large, "at most 10");
    show("the shell loop in 20,000 files, over 2,000", largeLoop / smallLoop);
  },

  async history(run, scratch) {
    const storeAfter = async (runs) => {
      const env = { PROCTOR_HOME: path.join(scratch.dir, `after-${runs}`) };
      for (const _ of range(runs)) await run.proctor({ ids: range(30), files: 1, env });
      return () => run.proctor({ ids: range(10), files: 100, env });
    };
    show(
      "a run after 900 stored steps, over one after 90",
      ...(await ratios(5, await storeAfter(3), await storeAfter(30))),
    );
  },

  async start(_, scratch) {
    const node = () => scratch.start(process.execPath, ["-e", "0"]).ended;
    show(
      "--help over an empty Node process",
      ...(await ratios(41, node, () => scratch.proctor(["--help"]).ended)),
      "at most 1.5",
    );
  },

  async memory(run) {
    const nodeFlags = [
      "--import",
      'data:text/javascript,process.on("exit",()=>console.log("peak",process.resourceUsage().maxRSS))',
    ];
    const onOutput = (text) =>
      show(
        "MB at the supervisor's peak, on 100 steps with four agents",
        /^peak (\d+)/m.exec(text)[1] / 1024,
        "under 120",
      );
    await run.proctor({
      ids: range(100).map((id) => `${id}-0.5`),
      files: 1000,
      together: true,
      nodeFlags,
      onOutput,
    });
  },

  copies: (_, scratch) => copies(scratch, show),
  large: (_, scratch) => large(scratch, show),
  monorepo: (run, scratch) => monorepo(run, scratch, show),
};

/** These take minutes each, so they run only when named. */
const LONG_PARTS = ["large", "monorepo"];
const usual = Object.keys(PARTS).filter((name) => !LONG_PARTS.includes(name));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : usual;
if (chosen.some((name) => !PARTS[name]))
  throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);
for (const name of chosen) {
  const scratch = new ScratchDir();
  await PARTS[name](new PlanRunners(scratch), scratch).finally(() => scratch.close());
}
