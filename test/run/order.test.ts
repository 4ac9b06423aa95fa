import { existsSync } from "node:fs";
import { expect } from "vitest";
import { inOrder, sideBySide, test, WRITE, writes } from "../support/project.ts";

test("a step starts once its own dependencies have landed, while unrelated work is still under way", async ({
  project,
}) => {
  project.create(
    sideBySide(writes("slow"), writes("quick"), writes("next", "step-after: quick")) +
      inOrder(writes("first"), `[x] ${writes("ticked")}`, writes("last")),
  );
  project.agent(`ls *.txt > "$NOTES/saw-$STEP"
    case $STEP in slow) wait_for next;; next) raise next;; esac; ${WRITE}`);

  const run = (await project.run("--attempts", "1")).exits(0);

  const saw = (step) => project.note(`saw-${step}`).match(/\w+(?=\.txt)/g);
  expect(saw("next")).toEqual(["quick"]);
  expect(saw("first")).toEqual(["next", "quick", "slow"]);
  expect(saw("last")).toEqual(["first", "next", "quick", "slow"]);
  expect(run.step("ticked")).toMatchObject({
    state: "skipped",
    attempts: 0,
    commit: null,
    grade: null,
  });
  expect(project.prompt("last")).toContain("Build first (first): first.txt");
  expect(project.git("rev-list", "--count", "main..proctor/plan")).toBe("5");
  expect(project.git("rev-list", "--merges", "proctor/plan")).toBe("");
});

test("--jobs worktrees start at once, no more, and leave no branch or folder behind", async ({
  project,
}) => {
  const ids = [..."abcdefgh"];
  project.create(sideBySide(...ids.map((id) => writes(id))));
  project.agent(`pwd >> "$NOTES/folders"; raise "busy-$STEP"
    test "$(grep -c . "$NOTES/starts")" -ge 6 && raise full
    wait_for full; ls "$NOTES" | grep -c ^busy >> "$NOTES/crowd"; ${WRITE}; rm "$NOTES/busy-$STEP"`);

  const run = (await project.run("--jobs", "6", "--attempts", "1")).exits(0);

  expect(run.states).toEqual(ids.map(() => "completed"));
  expect(Math.max(...project.note("crowd").trim().split("\n").map(Number))).toBeLessThanOrEqual(6);
  const folders = new Set(project.note("folders").trim().split("\n"));
  expect(folders.size).toBe(6);
  expect([...folders].filter((folder) => existsSync(folder))).toEqual([]);
  expect(project.git("branch", "--format=%(refname:short)")).toBe("main\nproctor/plan");
  expect(project.git("worktree", "list").split("\n")).toHaveLength(1);
});
