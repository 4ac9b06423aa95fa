import { parseJson } from "../../text/data.ts";
import { mergeData } from "./data.ts";
import type { LockfileFormat } from "./lockfile.ts";

export const npmLock: LockfileFormat = {
  names: ["package-lock.json", "npm-shrinkwrap.json"],
  manifests: ["package.json", ".npmrc"],
  program: "npm",
  args: ["install", "--package-lock-only", "--ignore-scripts", "--no-audit", "--no-fund"],
  mergePins(versions) {
    // If one side removed a package that the other changed, keep it. npm drops it if it is unused.
    const merged = mergeData(versions, parseJson, ({ ours, theirs }) =>
      ours && theirs ? undefined : (ours ?? theirs),
    );
    // npm keeps the indentation that it finds.
    const indent = versions.ours.match(/^[ \t]+/m)?.[0] ?? 2;
    return merged && `${JSON.stringify(merged, null, indent)}\n`;
  },
};
