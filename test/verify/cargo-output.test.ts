import { createRequire } from "node:module";
import { expect, test } from "vitest";

const cargoHook = createRequire(import.meta.url)("../../src/verify/reports/hooks/cargo.cjs");

test("the cause of a crashed test binary is shown, and the binaries after it are not", () => {
  const crash = `error: test failed, to rerun pass \`--lib\`

Caused by:
  process didn't exit successfully: \`target/debug/deps/a\` (signal: 6, SIGABRT)
`;
  const later = "   Doc-tests a\nerror: 1 target failed:\n    `--lib`\n";
  let shown = "";
  const hook = cargoHook(["test"], (_stream, text) => {
    shown += text;
  });

  for (const line of `${crash}${later}`.split(/(?<=\n)/)) hook.show(2, line);

  expect(shown).toBe(crash);
});
