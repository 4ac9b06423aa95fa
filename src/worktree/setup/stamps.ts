// Tells, without reading any file, whether a folder is still as it was. No program can set a file's
// ctime back.
import { readdirSync, type Stats } from "node:fs";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { lstatIfExists } from "./files.ts";

export interface Stamp {
  mode: number;
  inode: number;
  size: number;
  changedAt: number;
  links: number;
  /** The stamps of a folder's entries. Undefined for anything but a folder. */
  children: Stamps | undefined;
}

/** Stamps by file name. At the top level, the keys are relative paths. */
export type Stamps = Map<string, Stamp>;

export interface Differences {
  added: string[];
  /** Paths that were changed or deleted. The old stamp of each is `siblings.get(name)`. */
  changed: { path: string; siblings: Stamps; name: string }[];
}

/**
 * File times come from a clock that moves in steps of up to this much, or of a second on old file
 * systems.
 */
const CLOCK_STEP_MS = 12;
/**
 * Synchronous file calls are five times faster, so a scan uses them and yields to the event loop
 * this often.
 */
const TIME_SLICE_MS = 8;

let sliceEndsAt = 0;

async function yieldToEventLoop(): Promise<void> {
  await nextTurn();
  sliceEndsAt = performance.now() + TIME_SLICE_MS;
}

/**
 * Records the metadata of `paths` in `folder`, and of all below them. Any change after this
 * resolves will show in `compare`.
 */
export async function stamp(folder: string, paths: Iterable<string>): Promise<Stamps> {
  let newest = 0;
  async function visit(parent: string, names: Iterable<string>): Promise<Stamps> {
    const stamps: Stamps = new Map();
    for (const name of names) {
      if (performance.now() > sliceEndsAt) await yieldToEventLoop();
      const file = `${parent}/${name}`;
      const stats = lstatIfExists(file);
      if (!stats) continue;
      const { mode, ino: inode, size, ctimeMs: changedAt, nlink: links } = stats;
      const children = stats.isDirectory() ? await visit(file, readdirSync(file)) : undefined;
      stamps.set(name, { mode, inode, size, changedAt, links, children });
      newest = Math.max(newest, changedAt);
    }
    return stamps;
  }
  const stamps = await visit(folder, paths);
  const step = CLOCK_STEP_MS + (newest % 1000 === 0 ? 1000 : 0);
  const wait = Math.min(step, newest + step - Date.now());
  if (wait > 0) await sleep(wait);
  return stamps;
}

export async function compare(folder: string, stamps: Stamps): Promise<Differences> {
  const found: Differences = { added: [], changed: [] };
  async function visit(prefix: string, siblings: Stamps): Promise<void> {
    for (const [name, known] of siblings) {
      if (performance.now() > sliceEndsAt) await yieldToEventLoop();
      const path = prefix + name;
      const stats = lstatIfExists(`${folder}/${path}`);
      const added =
        stats && matches(known, stats) ? newEntries(`${folder}/${path}`, known, stats) : null;
      if (!added) found.changed.push({ path, siblings, name });
      else if (known.children) {
        for (const child of added) found.added.push(`${path}/${child}`);
        await visit(`${path}/`, known.children);
      }
    }
  }
  await visit("", stamps);
  return found;
}

function matches(known: Stamp, now: Stats): boolean {
  if (now.mode !== known.mode) return false;
  if (known.children) return true;
  return now.ctimeMs === known.changedAt && now.ino === known.inode && now.size === known.size;
}

/**
 * The names that were added to a folder. Null if one is not UTF-8, since such a file can only be
 * removed with its folder.
 */
function newEntries(folder: string, { children, changedAt }: Stamp, now: Stats): string[] | null {
  // A folder's own ctime moves whenever an entry comes or goes.
  if (!children || now.ctimeMs === changedAt) return [];
  const names = readdirSync(folder).filter((name) => !children.has(name));
  return names.some((name) => name.includes("\ufffd")) ? null : names;
}

export function* everyStamp(stamps: Stamps, prefix = ""): Generator<[string, Stamp]> {
  for (const [name, known] of stamps) {
    yield [prefix + name, known];
    if (known.children) yield* everyStamp(known.children, `${prefix}${name}/`);
  }
}
