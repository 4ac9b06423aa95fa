import type { LockfileFormat } from "./lockfile.ts";
import { mergePackageTables } from "./package-tables.ts";

export const cargoLock: LockfileFormat = {
  names: ["Cargo.lock"],
  manifests: ["Cargo.toml"],
  program: "cargo",
  // With `--workspace`, only the project's own packages are updated. Every other pin stays.
  args: ["update", "--workspace"],
  mergePins: mergePackageTables,
};
