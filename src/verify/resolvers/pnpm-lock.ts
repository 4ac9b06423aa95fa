import { parse, stringify } from "yaml";
import { mergeData } from "./data.ts";
import type { LockfileFormat } from "./lockfile.ts";

export const pnpmLock: LockfileFormat = {
  names: ["pnpm-lock.yaml"],
  manifests: ["package.json", "pnpm-workspace.yaml", ".npmrc"],
  program: "pnpm",
  args: ["install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts"],
  mergePins(versions) {
    // If one side removed a package that the other changed, keep it. pnpm drops it if it is unused.
    const merged = mergeData(versions, parse, ({ ours, theirs }) =>
      ours && theirs ? undefined : (ours ?? theirs),
    );
    return merged && stringify(merged, { aliasDuplicateObjects: false });
  },
};
