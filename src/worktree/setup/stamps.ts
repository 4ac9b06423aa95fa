// Tells, without reading any file, whether a folder is still as it was. No program can set a file's
// ctime back.
import { readdirSync, type Stats } from "node:fs";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { lstatIfExists } from "./files.ts";
import type { Original } from "./originals.ts";

export interface Stamp {
  mode: number;
  inode: number;
  size: number;
  changedAt: number;
  modifiedAt: number;
  links: number;
  /** Set once the file has been saved, if it is of a kind that can be. */
  original: Original | undefined;
  /** The stamps of a folder's entries. Undefined for anything but a folder. */
  children: Stamps | undefined;
}

/** Stamps by file name. At the top level, the keys are relative paths. */
export type Stamps = Map<string, Stamp>;

interface Differences {
  added: string[];
  /** The old stamps of the paths that were changed or deleted. */
  changed: Stamps;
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

export const isSliceOver = () => performance.now() > sliceEndsAt;

export async function yieldToEventLoop(): Promise<void> {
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
      if (isSliceOver()) await yieldToEventLoop();
      const file = `${parent}/${name}`;
      const stats = lstatIfExists(file);
      if (!stats) continue;
      const {
        mode,
        ino: inode,
        size,
        ctimeMs: changedAt,
        mtimeMs: modifiedAt,
        nlink: links,
      } = stats;
      const children = stats.isDirectory() ? await visit(file, readdirSync(file)) : undefined;
      stamps.set(name, {
        mode,
        inode,
        size,
        changedAt,
        modifiedAt,
        links,
        children,
        original: undefined,
      });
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

/** Brings `stamps` up to date in place, once their files have been put back as they were. */
export async function restamp(folder: string, stamps: Stamps): Promise<void> {
  const update = (old: Stamps, fresh: Stamps | undefined) => {
    for (const [name, known] of old) {
      const now = fresh?.get(name);
      if (!now) throw new Error(`${name} was not put back in ${folder}.`);
      const { inode, changedAt, links } = now;
      Object.assign(known, { inode, changedAt, links });
      if (known.children) update(known.children, now.children);
    }
  };
  update(stamps, await stamp(folder, stamps.keys()));
}

export async function compare(folder: string, stamps: Stamps): Promise<Differences> {
  const found: Differences = { added: [], changed: new Map() };
  async function visit(prefix: string, siblings: Stamps): Promise<void> {
    for (const [name, known] of siblings) {
      if (isSliceOver()) await yieldToEventLoop();
      const path = prefix + name;
      const stats = lstatIfExists(`${folder}/${path}`);
      const added =
        stats && matches(known, stats) ? newEntries(`${folder}/${path}`, known, stats) : null;
      if (!added) found.changed.set(path, known);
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
