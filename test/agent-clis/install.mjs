// Installs the pinned agent CLIs and the mock model here, unless they are there already.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const here = (name) => new URL(name, import.meta.url);
const read = (name) => (fs.existsSync(here(name)) ? fs.readFileSync(here(name), "utf8") : null);
const STAMP = "node_modules/.installed-from";
const LOCK = ".installing";
const LIMIT_MS = 10 * 60_000;

/** Test files start side by side, and only one of them may install. */
function takeLock() {
  try {
    fs.writeFileSync(here(LOCK), String(process.pid), { flag: "wx" });
    process.on("exit", () => fs.rmSync(here(LOCK), { force: true }));
    return true;
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
    if (!isAlive(Number(read(LOCK)))) fs.rmSync(here(LOCK), { force: true });
    return false;
  }
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const isCurrent = () => read(STAMP) === read("package-lock.json");

while (!isCurrent() && !takeLock()) await sleep(250);
if (!isCurrent()) {
  // Unlike `npm ci`, this adds the binaries of a platform that the lockfile does not list.
  execFileSync("npm", ["install", "--no-save", "--ignore-scripts"], {
    cwd: here("."),
    stdio: "inherit",
    timeout: LIMIT_MS,
  });
  fs.copyFileSync(here("package-lock.json"), here(STAMP));
}
