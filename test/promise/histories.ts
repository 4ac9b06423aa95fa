// What a person does between runs. Each history is given the first run, and ends with the last.
import fs from "node:fs";

const again = ({ project, flags }) => project.run(...flags);

export const HISTORIES = {
  once: (_, first) => first,

  /** The flags that made the first run strict are not typed again. */
  async resumesWithoutFlags({ project }) {
    project.git("branch", "--force", "proctor/plan", project.base);
    return project.run();
  },

  async movesBranchBack(scene) {
    scene.project.git("branch", "--force", "proctor/plan", scene.project.base);
    return again(scene);
  },

  async deletesBranch(scene) {
    scene.project.git("branch", "--delete", "--force", "proctor/plan");
    return again(scene);
  },

  async renamesRepository(scene) {
    const { project } = scene;
    const [before, after] = [project.repo, `${project.repo}-renamed`];
    fs.renameSync(before, after);
    project.repo = after;
    project.env.PYTHONPATH &&= project.env.PYTHONPATH.replace(before, after);
    const run = await again(scene);
    return run.code === 2 ? project.run(...scene.flags, "--branch=proctor/plan") : run;
  },

  /** The run is squashed into main, and a new plan in its file repeats the first step's words. */
  async reusesPlanFile(scene, first) {
    if (first.code !== 0) return first;
    const { project, kind, plan } = scene;
    project.git("merge", "--quiet", "--squash", "proctor/plan");
    // A plan that repeats a run's only step extends that run. If the squash were edited too, the
    // run would look unmerged, and its exit 0 would rightly speak of its own branch alone.
    if (first.json.steps.length === 1) project.commit({});
    const repeated = plan.split("\n").find((line) => line.includes("step-id: s0"));
    project.commit({
      "plan.md": `## Next week\n\n${repeated}\n\n## Then\n\n1. Tidy up \`step-id: tidy\`\n`,
      ...kind.source("s0", "stale"),
    });
    project.base = project.git("rev-parse", "HEAD");
    const second = await again(scene);
    // The person would now merge it, so that is the tree which must be good.
    if (second.code === 0) {
      project.git("merge", "--quiet", "--no-edit", "--strategy-option=ours", second.json.branch);
      project.git("branch", "--force", second.json.branch, "HEAD");
    }
    return second;
  },

  /** A person rejects a step, and after its follow-up, main moves into conflict with it. */
  async rejectsThenSyncs(scene, first) {
    if (first.code !== 0) return first;
    const { project } = scene;
    project.raise("rejected");
    await project.proctor("reject", "s0", "Take the draft out.");
    await again(scene);
    project.commit({ news: "theirs\n" });
    await project.proctor("sync", "--redo");
    return again(scene);
  },
};
