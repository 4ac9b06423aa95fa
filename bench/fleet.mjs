// How a run scales over workers, what a worker costs an attempt, and how many attempts one
// supervisor can take. Needs `temporal` on the PATH.
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { PROCTOR, pathOf, planOf, range, ScratchDir } from "./scratch-dir.mjs";

const SLEEP_S = 4;
const SLOTS = 2;
const WRITE = 'echo done > "$PROCTOR_STEP.txt"';

const scratch = new ScratchDir();
try {
  const address = await startTemporal();
  const sleepers = { plan: planOf(range(64), "-"), agent: `sleep ${SLEEP_S}; ${WRITE}` };
  const one = await run({ ...sleepers, address, workers: 1 });
  const four = await run({ ...sleepers, address, workers: 4 });
  console.log(
    `64 steps of ${SLEEP_S} s, ${SLOTS} slots a worker: ${one.seconds.toFixed(1)} s on 1, ${four.seconds.toFixed(1)} s on 4`,
  );
  console.log(`  speed-up ${(one.seconds / four.seconds).toFixed(2)} (target: at least 3.2)`);

  const [local, remote] = [await perStep("1.", {}), await perStep("1.", { address, workers: 1 })];
  console.log(
    `An instant step in order: ${ms(local.seconds)} here, ${ms(remote.seconds)} on a worker`,
  );
  console.log(
    `  a worker adds ${ms(remote.seconds - local.seconds)}, a ratio of ${(remote.seconds / local.seconds).toFixed(1)}`,
  );

  const busy = await perStep("-", { address, workers: 4 });
  console.log(
    `Side by side, a step takes ${ms(busy.own)} of the supervisor's thread and ${ms(busy.children)} of its git and checks`,
  );
  const idle = await waiting(address, 100);
  console.log(`Watching 100 attempts takes ${Math.round(100 * idle)}% of the supervisor's thread`);
} finally {
  await scratch.close();
}

function ms(seconds) {
  return `${Math.round(seconds * 1000)} ms`;
}

/**
 * The time that one step takes. It is worked out from the difference between runs of 160 and 60
 * steps, which leaves out start-up and the filling of the merge queue.
 */
async function perStep(marker, where) {
  const few = await run({ ...where, plan: planOf(range(60), marker), agent: WRITE });
  const many = await run({ ...where, plan: planOf(range(160), marker), agent: WRITE });
  return Object.fromEntries(Object.keys(few).map((key) => [key, (many[key] - few[key]) / 100]));
}

/**
 * The share of a core that the supervisor uses to follow `count` running attempts, measured as the
 * extra CPU time when they take 20 s longer.
 */
async function waiting(address, count) {
  const lasting = (seconds) =>
    run({
      address,
      workers: 1,
      slots: count,
      jobs: count,
      plan: planOf(range(count), "-"),
      agent: `sleep ${seconds}; ${WRITE}`,
    });
  const short = await lasting(10);
  return ((await lasting(30)).own - short.own) / 20;
}

async function run({ plan, agent, address, workers = 0, slots = SLOTS, jobs = 16 }) {
  const root = scratch.repository({ "plan.md": plan });
  const fleet = ["--temporal", address, "--task-queue", path.basename(root)];
  const started = range(workers).map((name) =>
    scratch.proctor(["worker", ...fleet, "--agent-cmd", agent, "-j", slots], {
      env: { PROCTOR_HOME: `${root}-${name}` },
    }),
  );
  await Promise.all(started.map((worker) => worker.prints("Taking")));
  scratch.git(root, "init", "--bare", `${root}.git`);

  const where = address ? [...fleet, "--git-remote", `${root}.git`] : ["--agent-cmd", agent];
  const ownTime =
    'data:text/javascript,process.on("exit",()=>console.log("cpu",JSON.stringify(process.cpuUsage())))';
  const args = [
    process.execPath,
    "--import",
    ownTime,
    PROCTOR,
    "run",
    "plan.md",
    "-j",
    jobs,
    "--verify-jobs",
    "4",
    ...where,
  ];
  const supervisor = scratch.start("sh", ["-c", '"$@" && times', "sh", ...args], { cwd: root });
  const seconds = await supervisor.ended;
  for (const { child } of started) child.kill();
  await Promise.all(started.map(({ ended }) => ended));

  const { user, system } = JSON.parse(/^cpu (.*)$/m.exec(supervisor.output)[1]);
  const times = [
    ...supervisor.output
      .trim()
      .split("\n")
      .at(-1)
      .matchAll(/(\d+)m([\d.]+)s/g),
  ];
  const [own, all] = [
    (user + system) / 1e6,
    times.reduce((sum, [, m, s]) => sum + 60 * m + Number(s), 0),
  ];
  return { seconds, own, children: all - own };
}

async function startTemporal() {
  const probe = net.createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port];
  await scratch
    .start(pathOf("temporal"), args, { env: { TEMPORAL_VERSION_CHECK_DISABLED: "1" } })
    .prints(`:${port}`);
  return `127.0.0.1:${port}`;
}
