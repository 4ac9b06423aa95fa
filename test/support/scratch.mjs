// A test's scratch folder, and the processes that were started for it.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * The pids of the processes whose environment names `folder`, and whose command line holds `word`.
 * The search ignores proctor's own tracking, so it also finds processes that proctor has lost.
 */
export function processesOf(folder, word = "") {
  const matches = (text) => text.includes(`=${folder}`) && text.includes(word);
  if (process.platform !== "linux") {
    const rows = execFileSync("ps", ["-AEww", "-o", "pid=,command="], {
      encoding: "latin1",
      maxBuffer: 2 ** 28,
    });
    return rows.split("\n").flatMap((row) => (matches(row) ? Number.parseInt(row, 10) : []));
  }
  const describe = (pid) => {
    try {
      return ["cmdline", "environ"]
        .map((file) => fs.readFileSync(`/proc/${pid}/${file}`, "latin1"))
        .join();
    } catch {
      // The process has exited, or belongs to another user.
      return "";
    }
  };
  const pids = fs.readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.filter((pid) => matches(describe(pid)));
}

export function signalEach(pids, signal) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error; // ESRCH: the process has just exited.
    }
  }
}

/**
 * Removes a test's scratch folder, after stopping any detached run that uses it. Such a run is not
 * a child of the test, and goes on writing files for a moment after its status says "ended".
 */
export async function removeScratch(folder) {
  const detachedRuns = () => processesOf(folder, "--background");
  signalEach(detachedRuns(), "SIGTERM");
  while (detachedRuns().length > 0) await sleep(25);
  // An orphaned git process may still add files. Unlike `rmSync`, `rm` lists them again on a retry.
  await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
