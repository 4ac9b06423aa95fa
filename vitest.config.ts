import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const LONG =
  /project\/install|agents\/(contract|streams|plan)\.|test\/fleet\/|setup\/(lockfiles|run)|test\/promise\/|run\/identity/;

/**
 * Starts the longest test files first. With no timings from an earlier run, Vitest orders files by
 * size, so a long one could start last and leave the other workers idle.
 */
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
    // Tag one test with `{ tags: "slow" }`, and a whole file with a `@module-tag slow` comment.
    tags: [
      {
        name: "slow",
        description: "Left to `npm run test:slow`: real agents, installs and long scenarios.",
        timeout: 600_000,
      },
    ],
    // Most tests wait on git and on child processes, so more workers than cores pay off.
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    // A process for each file would cost more than many files' tests.
    isolate: false,
    restoreMocks: true,
    maxConcurrency: 2,
    // The timeouts only catch a hang, so they leave ample room for a busy machine.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
