/** @module-tag slow */
import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { patchText } from "../../src/views/patch.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

test("the patch rebuilds the run's tree, whatever its files hold", async ({ project }) => {
  project.create(inOrder(writes("a"), writes("b")), { "old name": "1\n2\n3\n" });
  project.git("config", "diff.noprefix", "true");
  project.agent(`${WRITE}; [ $STEP = b ] && exit
    printf '\\0\\1\\377' > binary; printf 'caf\\351\\r\\nend' > latin; mv "old name" é; chmod +x é`);
  (await project.run()).exits(0);

  const script = ['"$@" diff | git apply --index', "sh", ...project.command];
  execFileSync("sh", ["-c", ...script], { cwd: project.repo, env: project.env, stdio: "pipe" });
  expect(project.git("write-tree")).toBe(project.git("rev-parse", "proctor/plan^{tree}"));
  const stat = (await project.proctor("diff", "b", "--stat")).exits(0);
  expect(stat.all).toMatch(/^ b.txt \| 1 \+\n 1 file changed/);
  (await project.proctor("diff", "nothing")).exits(2);
});

test.for([
  ["was held", "true"],
  ["crashed before any gate saw it", "false"],
])("an attempt that %s is shown without its credential", async ([, last], { project }) => {
  const token = ["ghp", "k8Qw2Zr7Lm4Xv9Tb3Ns6Yd1Hc5Fj0Pg8Ue2A"].join("_");
  project.create(inOrder(writes("a")));
  project.agent(`printf 'kept\\ntoken = "${token}"\\n' > a.txt; ${last}`);
  await project.run("--attempts", "1");
  const { stdout, stderr } = (await project.proctor("diff", "a")).exits(0);
  expect(stdout).toContain("+kept");
  expect(stdout).not.toContain(token);
  expect(stderr).toMatch(/a has not landed.*attempt 1.\nThe credentials in it are left out/);
});

test("on a terminal, control characters are shown and not obeyed", () => {
  const patch = "diff --git a/x b/x\n--- a/x\n@@ -1 +1 @@\n--- old\r\n+a\x1b]0;title\x07\rb";
  expect(patchText(patch, (colour, text) => `${colour}:${text}`).split("\n")).toEqual([
    "bold:diff --git a/x b/x",
    "bold:--- a/x",
    "cyan:@@ -1 +1 @@",
    "red:--- old",
    "green:+a�]0;title��b",
  ]);
});
