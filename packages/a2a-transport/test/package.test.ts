// @module-tag slow
import fs from "node:fs";
import { expect, test } from "vitest";
import { installAlone } from "../../../test/support/packed.ts";
import { events, SSE_TYPE, serve, task, update } from "./peer.ts";

const TYPED_USE = `import { getTask, type Peer } from "@proctor/a2a-transport";
const peer: Peer = { endpoint: "", maxRequestBytes: 1, maxResponseBytes: 1 };
export const id: string = (await getTask(peer, { tenant: "", id: "t" })).value.id;
// @ts-expect-error: the bounds have no defaults
getTask({ endpoint: "" }, { tenant: "", id: "t" });
`;

test("the tarball installs alone, with types, and the README's example runs", async () => {
  const { installed, compile, runExample } = await installAlone("a2a-transport", {
    AGENT_TOKEN: "t0ken",
  });
  expect(fs.readdirSync(installed)).toContain("LICENSE");

  await compile(TYPED_USE);

  const peer = await serve((id) => [
    200,
    SSE_TYPE,
    events(id, task("WORKING"), update("COMPLETED")),
  ]);
  expect(await runExample(peer.endpoint)).toMatch(/^task \(\d+ bytes\)\nstatusUpdate /);
  expect(peer.requests[0].headers.authorization).toBe("Bearer t0ken");
});
