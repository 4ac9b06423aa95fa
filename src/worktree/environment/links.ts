// Finds links from a folder on PATH or NODE_PATH into the user's checkout, such as `npm link` and
// workspaces create.
import { type Dirent, readdirSync } from "node:fs";
import path from "node:path";
import { logIgnored } from "../../debug.ts";
import { codeOf } from "../../errors.ts";
import type { Checkouts } from "./checkouts.ts";

export interface CheckoutLink {
  /** The link's name in its folder: a program's name, or a package's name with its scope. */
  name: string;
  /** Where the link leads, relative to the checkout's root. */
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
  } catch (error) {
    // Search paths often name folders that do not exist.
    if (codeOf(error) !== "ENOENT") logIgnored(`listing ${folder}`, error);
    return [];
  }
}
