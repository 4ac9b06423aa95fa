// @module-tag slow
import { expect } from "vitest";
import { inOrder, writes } from "../support/project.ts";
import { REAL_CLIS, setUpCli, test } from "../support/real-clis.ts";
import { needSandbox } from "./support.ts";

// Codex has a sandbox of its own, so it has the most to go wrong. All four take too long to run
// every time.
for (const name of process.env.ALL_CLIS ? REAL_CLIS : ["codex"]) {
  test(`${name} works confined, both when new and after use`, async ({ project, model, skip }) => {
    needSandbox(project, skip);
    const { settings, env } = setUpCli(name, model, project.env.HOME);
    const config = `[agents.${name}]\npath = "${settings.path}"\nmodel = "${settings.model}"\n`;
    project.create(inOrder(writes("a")), { "proctor.toml": config });

    async function work(command, ...flags) {
      model.replies(({ results }) => (results.length === 0 ? { run: command } : { say: "Done." }));
      const args = ["run", "plan.md", "--agent", name, "--attempts", "1", "--fresh", ...flags];
      (await project.start(args, { env })).exits(0);
      return project.onBranch("a.txt");
    }
    const commit = "git commit --allow-empty -qm Work && git log -1 --format=%s > a.txt";

    expect(await work(commit, "--sandbox")).toBe("Work");
    await work("touch a.txt");
    expect(await work(commit, "--sandbox")).toBe("Work");
  });
}
