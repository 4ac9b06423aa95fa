// Tells, without reading any file, whether a folder is still as it was. No program can set a file's ctime back.
import { readdirSync, type Stats } from "node:fs";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { lstatIfExists } from "./files.ts";

export interface Stamp {
  mode: number;
  inode: number;
  size: number;
  changedAt: number;
  links: number;
  /** A folder's entries. */
  children: Stamps | undefined;
}

/** By name, or at the top by path. */
export type Stamps = Map<string, Stamp>;

export interface Differences {
  added: string[];
  /** Changed or missing. Its stamp is `siblings.get(name)`. */
  spoiled: { path: string; siblings: Stamps; name: string }[];
}

/** File times come from a clock that moves in steps of up to this much, or of a second on old file systems. */
const CLOCK_STEP_MS = 12;
/** Synchronous calls are five times faster, so they are made in short spells. */
const SPELL_MS = 8;

let spellEndsAt = 0;

async function giveWay(): Promise<void> {
  await nextTurn();
  spellEndsAt = performance.now() + SPELL_MS;
}

/** Stamps `paths` in `folder`. When this resolves, any further change will show. */
export async function stamp(folder: string, paths: Iterable<string>): Promise<Stamps> {
  let newest = 0;
  async function visit(parent: string, names: Iterable<string>): Promise<Stamps> {
    const stamps: Stamps = new Map();
    for (const name of names) {
      if (performance.now() > spellEndsAt) await giveWay();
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
  const found: Differences = { added: [], spoiled: [] };
  async function visit(prefix: string, siblings: Stamps): Promise<void> {
    for (const [name, known] of siblings) {
      if (performance.now() > spellEndsAt) await giveWay();
      const path = prefix + name;
      const stats = lstatIfExists(`${folder}/${path}`);
      const added =
        stats && matches(known, stats) ? newEntries(`${folder}/${path}`, known, stats) : null;
      if (!added) found.spoiled.push({ path, siblings, name });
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

/** Null if one has a name that is not UTF-8, which can only be removed with its folder. */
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
