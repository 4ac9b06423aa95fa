import { defineConfig } from "vitest/config";

export default defineConfig({
  ssr: { resolve: { conditions: ["proctor-source", "node"] } },
  test: {
    include: ["test/**/*.test.ts", "packages/*/test/**/*.test.ts"],
    // Most tests wait on git and on child processes, so more workers than cores pay off.
    maxWorkers: 3,
    // A process for each file would cost more than many files' tests.
    isolate: false,
    restoreMocks: true,
    maxConcurrency: 2,
    testTimeout: 90_000,
    hookTimeout: 90_000,
  },
});
