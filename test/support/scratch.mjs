// A test's scratch folder, and the processes that were started for it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * The pids of the processes whose environment names `folder`, and whose command line holds `word`.
 * It does not go by proctor's own marks, so that it finds what proctor has lost track of.
 */
export function processesOf(folder, word = "") {
  const fits = (text) => text.includes(`=${folder}`) && text.includes(word);
  if (process.platform !== "linux") {
    const rows = execFileSync("ps", ["-AEww", "-o", "pid=,command="], {
      encoding: "latin1",
      maxBuffer: 2 ** 28,
    });
    return rows.split("\n").flatMap((row) => (fits(row) ? Number.parseInt(row, 10) : []));
  }
  const describe = (pid) => {
    try {
      return ["cmdline", "environ"]
        .map((file) => fs.readFileSync(`/proc/${pid}/${file}`, "latin1"))
        .join();
    } catch {
      return "";
    }
  };
  const pids = fs.readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.filter((pid) => fits(describe(pid)));
}

export function signalEach(pids, signal) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {} // It has just ended.
  }
}

/** A detached run is no child of the test, and still writes notes and removes worktrees after its status says "ended". */
export async function removeScratch(folder) {
  const detachedRuns = () => processesOf(folder, "--background");
  signalEach(detachedRuns(), "SIGTERM");
  while (detachedRuns().length > 0) await sleep(25);
  // Unlike `rmSync`, this lists a folder again on a retry, and so copes with a git command that has lost its parent.
  await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
