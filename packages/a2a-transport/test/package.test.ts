import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { events, SSE_TYPE, serve, task, update } from "./peer.ts";

const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
const MODULES = path.join(PACKAGE, "../../node_modules");

const TYPED_USE = `import { getTask, type Peer } from "@proctor/a2a-transport";
const peer: Peer = { endpoint: "", maxRequestBytes: 1, maxResponseBytes: 1 };
export const id: string = (await getTask(peer, { tenant: "", id: "t" })).value.id;
// @ts-expect-error: the bounds have no defaults
getTask({ endpoint: "" }, { tenant: "", id: "t" });
`;

test("the tarball installs alone, with types, and the README's example runs", async () => {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "a2a-transport-"));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  const run = async (program, args, cwd = dir) =>
    (await promisify(execFile)(program, args, { cwd, env: { ...process.env, AGENT_TOKEN: "t0ken" } })).stdout;
  const write = (name, text) => fs.writeFileSync(path.join(dir, name), text);

  await run("npm", ["pack", "--ignore-scripts=false", "--pack-destination", dir], PACKAGE);
  const [tarball] = fs.readdirSync(dir);
  write("package.json", '{ "type": "module" }');
  await run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`]);
  const installed = path.join(dir, "node_modules/@proctor/a2a-transport");
  expect(fs.readdirSync(installed)).toContain("LICENSE");

  write("use.ts", TYPED_USE);
  const types = ["--typeRoots", path.join(MODULES, "@types"), "--types", "node", "--lib", "es2023", "--skipLibCheck"];
  await run(path.join(MODULES, ".bin/tsc"), ["--noEmit", "--strict", "--module", "nodenext", ...types, "use.ts"]);

  write("ask.mjs", /```js\n(.*?)```/s.exec(fs.readFileSync(path.join(installed, "README.md"), "utf8"))[1]);
  const peer = await serve((id) => [200, SSE_TYPE, events(id, task("WORKING"), update("COMPLETED"))]);
  expect(await run(process.execPath, ["ask.mjs", peer.endpoint])).toMatch(/^task \(\d+ bytes\)\nstatusUpdate /);
  expect(peer.requests[0].headers.authorization).toBe("Bearer t0ken");
}, 180_000);
