import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { sideBySide, test, WRITE, writes } from "../support/project.ts";

test("tick marks only what was verified as it now reads, and changes no other byte", async ({
  project,
}) => {
  const items = ["good", "reworded", "bad"].map((id) => `[ ] ${writes(id)}`);
  const saved = `\uFEFF${sideBySide(...items).replaceAll("\n", "\r\n")}`;
  const file = path.join(project.repo, "plan.md");
  project.create(saved);
  project.agent(`test $STEP = bad || ${WRITE}`);
  (await project.run("--attempts", "1")).exits(1);
  const edited = saved.replace("Build reworded", "Rebuild reworded");
  fs.writeFileSync(file, edited);
  fs.chmodSync(file, 0o640);

  expect((await project.proctor("tick", "--dry-run")).exits(0).stdout).toContain(
    "Would tick 1 step in plan.md: good",
  );
  expect(fs.readFileSync(file, "utf8")).toBe(edited);

  expect((await project.proctor("tick", "plan.md")).exits(0).stdout).toContain(
    "since it landed: reworded",
  );
  expect(fs.readFileSync(file, "utf8")).toBe(edited.replace("[ ] Build good", "[x] Build good"));
  expect(fs.statSync(file).mode & 0o777).toBe(0o640);
  expect((await project.status()).step("good").state).toBe("completed");
});
