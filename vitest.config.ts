import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const LONG =
  /project\/install|agents\/(contract|streams|plan)\.|test\/fleet\/|setup\/(lockfiles|run)|speakers-agents/;

/** Without an earlier run Vitest goes by a file's size, and one of these could start last and end alone. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isLong = ({ moduleId }: TestSpecification) => Number(LONG.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  ssr: { resolve: { conditions: ["proctor-source", "node"] } },
  test: {
    include: ["test/**/*.test.ts", "packages/*/test/**/*.test.ts"],
    // Most tests wait on git and on child processes, so more workers than cores pay off.
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    // A process for each file would cost more than many files' tests.
    isolate: false,
    restoreMocks: true,
    maxConcurrency: 2,
    // These only catch a hang, so they are several times what the slowest test takes on a busy machine.
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});
