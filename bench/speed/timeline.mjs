// Reads from a debug log which processes a run started, and when.
import fs from "node:fs";

/** Each process as `{ command, from, to }`, in seconds since 1970. Some outlive the log. */
export function processesIn(log) {
  const processes = new Map();
  const entries = fs.readFileSync(log, "utf8").matchAll(/^(\S+) (\[\d+\] #\d+) (run )?(.*)/gm);
  for (const [, time, id, isStart, command] of entries) {
    const at = Date.parse(time) / 1000;
    if (isStart) processes.set(id, { command, from: at });
    else processes.get(id).to ??= at;
  }
  return [...processes.values()].filter(({ to }) => to !== undefined);
}

/** The seconds during which at least one of `processes` ran. */
export function secondsCovered(processes) {
  let [total, end] = [0, 0];
  for (const { from, to } of processes.toSorted((a, b) => a.from - b.from)) {
    total += Math.max(0, to - Math.max(from, end));
    end = Math.max(end, to);
  }
  return total;
}
