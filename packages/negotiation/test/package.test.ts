// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { installAlone } from "../../../test/support/packed.ts";

test("the tarball installs alone, and the README's examples run", async () => {
  const { dir, modules, runExample, runBlock } = await installAlone("negotiation");
  fs.symlinkSync(
    path.join(modules, "@photostructure"),
    path.join(dir, "node_modules/@photostructure"),
  );
  expect(await runExample()).toMatch(/^approved \{ price: (3\d{3}|4000) \}\n$/);
  expect(await runBlock(1)).toBe("agreed { price: 3200 } [ 'I approached 1 of 1.' ]\n");
});
