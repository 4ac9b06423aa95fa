// Finds what leads from a searched folder into the checkout's source, as `npm link` and workspaces arrange.
import { type Dirent, readdirSync } from "node:fs";
import path from "node:path";
import type { Checkouts } from "./checkouts.ts";

export interface CheckoutLink {
  /** From the searched folder: a program's name, or a package's with its scope. */
  name: string;
  /** From the checkout's root. */
  target: string;
}

export function linksIn(folder: string, checkouts: Checkouts): CheckoutLink[] {
  return entriesOf(folder).flatMap((entry): CheckoutLink[] => {
    const { name } = entry;
    if (entry.isDirectory() && name.startsWith("@")) {
      return linksIn(path.join(folder, name), checkouts).map((link) => ({
        ...link,
        name: `${name}/${link.name}`,
      }));
    }
    const place = entry.isSymbolicLink() ? checkouts.locate(path.join(folder, name)) : null;
    return place?.tracked ? [{ name, target: place.relative }] : [];
  });
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // What cannot be listed is of no use to a search either.
  }
}
