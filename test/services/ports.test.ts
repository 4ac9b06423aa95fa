import { once } from "node:events";
import { createServer } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { validSettings } from "../../src/config/settings.ts";
import { worktreeVariables } from "../../src/worktree/environment/worktree-variables.ts";
import { saysPortInUse } from "../../src/worktree/services/neighbours.ts";
import { reserveFreePorts, reservePorts } from "../../src/worktree/services/ports.ts";

const expanded = (declared, inherited = {}) =>
  worktreeVariables({ worktree: "/w", port: 20_000, declared }, inherited);

test("blocks never overlap, and one with a port in use is passed over", async () => {
  const blocks = await Promise.all([0, 0, 0].map((start) => reserveFreePorts(start)));
  expect(new Set(blocks.map(({ first }) => first)).size).toBe(3);
  const { first } = blocks[0];
  expect(await reservePorts(first)).toBeNull();

  const server = createServer().listen(first + 9, "127.0.0.1");
  await once(server, "listening");
  for (const block of blocks) block.release();
  const next = await reserveFreePorts((first - 20_000) / 10);
  expect(next.first).not.toBe(first);
  next.release();
  server.close();
});

test("[env] expands the worktree's variables, its own in any order, and inherited ones", () => {
  const declared = {
    URL: "http://$HOST:$PORT/$MISSING",
    PORT: "$((PROCTOR_PORT + 2))",
    HOST: "${ADDRESS:-localhost}",
    PATH: "$PWD/bin:${PATH}",
    TEXT: "$$PORT $(date) $RAW",
  };
  expect(expanded(declared, { PATH: "/bin", RAW: "$PORT", PROCTOR_PORT: "1" })).toEqual({
    PROCTOR_PORT: "20000",
    COMPOSE_PROJECT_NAME: expect.stringMatching(/^proctor-[\da-f]{12}$/),
    URL: "http://localhost:20002/",
    PORT: "20002",
    HOST: "localhost",
    PATH: "/w/bin:/bin",
    TEXT: "$PORT $(date) $PORT",
  });
});

test("any text survives with its dollars doubled", () => {
  const text = fc.string({ unit: fc.constantFrom(..."$${}()+A1 :-") });
  const survives = (value) => expanded({ B: value.replaceAll("$", "$$$$") }).B === value;
  fc.assert(fc.property(text, survives), { seed: 1 });
});

test("a value that cannot be expanded is named", () => {
  expect(() => expanded({ A: "$((B + 1))" })).toThrow("env.A adds to B");
  const doubling = Array.from({ length: 40 }, (_, n) => [`V${n}`, `x$V${n + 1}$V${n + 1}`]);
  expect(() => expanded(Object.fromEntries(doubling))).toThrow("at most 100,000 characters");
});

test.each([
  [{ env: { PROCTOR_PORT: 1 } }, /env.PROCTOR_PORT must be named/],
  [{ env: { A: ["x"] } }, /env.A must be text/],
  [{ services: { db: { ready: "true" } } }, /services.db.start must be the command/],
  [{ services: { db: { start: "x", redy: "y" } } }, /are start, ready, stop, ready-timeout/],
  [{ services: { start: "x" } }, /written \[services.NAME\]/],
  [{ services: { "../x": { start: "x" } } }, /must be named/],
])("%j is refused", (settings, message) => {
  expect(() => validSettings(settings)).toThrow(message);
});

test.each([
  ["Error: listen EADDRINUSE: address already in use :::3000", true],
  ["OSError: [Errno 98] Address already in use", true],
  ["Web server failed to start. Port 8080 was already in use.", true],
  ["Bind for 0.0.0.0:5432 failed: port is already allocated", true],
  ["Error: That port is already in use.", true],
  ["port 3000 is busy", true],
  ["Failed to bind to 127.0.0.1:8080", true],
  ["cannot bind a null value to the query", false],
  ["  ✓ reports EADDRINUSE\n  ✗ adds two numbers", false],
  ["expected the import to be in use", false],
])("%s: a clash is %s", (output, isClash) => {
  expect(saysPortInUse(output)).toBe(isClash);
});
