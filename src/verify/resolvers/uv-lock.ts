import type { LockfileFormat } from "./lockfile.ts";
import { mergePackageTables } from "./package-tables.ts";

export const uvLock: LockfileFormat = {
  names: ["uv.lock"],
  manifests: ["pyproject.toml", "uv.toml"],
  program: "uv",
  // Building a source distribution to read its metadata would run its code.
  args: ["lock", "--no-build"],
  mergePins: mergePackageTables,
};
