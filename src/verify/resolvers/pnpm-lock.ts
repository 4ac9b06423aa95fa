import { MAX_YAML_VALUES, parseBounded } from "../../text/data.ts";
import { yamlLibrary } from "../../text/yaml.ts";
import { mergeData } from "./data.ts";
import type { LockfileFormat } from "./lockfile.ts";

const parseYaml = (text: string) => parseBounded(text, yamlLibrary().parse, MAX_YAML_VALUES);

export const pnpmLock: LockfileFormat = {
  names: ["pnpm-lock.yaml"],
  manifests: ["package.json", "pnpm-workspace.yaml", ".npmrc"],
  program: "pnpm",
  args: ["install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts"],
  mergePins(versions) {
    // If one side removed a package that the other changed, keep it. pnpm drops it if it is unused.
    const merged = mergeData(versions, parseYaml, ({ ours, theirs }) =>
      ours && theirs ? undefined : (ours ?? theirs),
    );
    return merged && yamlLibrary().stringify(merged, { aliasDuplicateObjects: false });
  },
};
