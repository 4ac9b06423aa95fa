// @module-tag slow
import fs from "node:fs";
import path from "node:path";
import { describe, expect } from "vitest";
import { newSocketFolder } from "../../src/socket/folder.ts";
import { inOrder, test, writes } from "../support/project.ts";
import { needSandbox } from "./support.ts";

async function refusal(project, ...flags) {
  project.create(inOrder(writes("a")));
  const { stderr } = (await project.run("--sandbox", ...flags)).exits(2);
  expect(project.git("branch", "--list", "proctor/*")).toBe("");
  (await project.proctor("status")).exits(2);
  return stderr;
}

describe.runIf(process.platform === "linux")("no run or branch is made", () => {
  test("without bubblewrap", async ({ project }) => {
    project.env.PATH = project.bin;
    expect(await refusal(project)).toContain(
      "needs bwrap, which is not on PATH; install the bubblewrap package",
    );
  });

  test("where user namespaces are refused", async ({ project }) => {
    const script = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1";
    fs.writeFileSync(path.join(project.bin, "bwrap"), script, { mode: 0o755 });
    expect(await refusal(project)).toMatch(
      /uid map: Permission denied.*allow unprivileged user namespaces/,
    );
  });

  test.for([
    ["~/absent", "home/absent, which does not exist"],
    ["..", "would open up"],
    [".git/hooks", "would open up"],
  ])("if sandbox-write names %s", async ([entry, cause], { project, skip }) => {
    needSandbox(project, skip);
    expect(await refusal(project, "--sandbox-write", entry)).toContain(cause);
  });
});

test("a socket folder that is open to others, or is a link, is not used", ({ project }) => {
  const home = { path: project.dir };
  const [own, open, link] = ["own", "open", "link"].map((name) => path.join(project.dir, name));
  fs.mkdirSync(open);
  fs.chmodSync(open, 0o777);
  fs.symlinkSync(own, link);

  expect(path.dirname(newSocketFolder(home, own))).toBe(own);
  expect(fs.statSync(own).mode & 0o777).toBe(0o700);
  for (const taken of [open, link])
    expect(path.dirname(newSocketFolder(home, taken))).toBe(`${home.path}/sockets`);
  expect(() => newSocketFolder({ path: path.join(own, "x".repeat(80)) }, open)).toThrow(
    "only you can enter",
  );
});
