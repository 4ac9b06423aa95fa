// Helpers for tests that use the forge port directly.
import { openForge } from "../../src/forge/open.ts";
import { withRepository } from "../../src/git/repository.ts";

/** The port to the forge that a project's `origin` is on. */
export function forgeOf(project, { env = {}, signal = new AbortController().signal, onWait } = {}) {
  const settings = { forge: project.env.GITEA_TOKEN ? "gitea" : "github" };
  return withRepository(project.repo, project.env, async (repository) => {
    const request = { repository, settings, env: { ...project.env, ...env }, signal, onWait };
    return (await openForge(request)).forge;
  });
}

/** Pushes a branch with one commit, and opens its pull request. */
export async function openedPull(project, forge, fields = {}) {
  const pull = { branch: "work/one", base: "main", title: "One", body: "", isDraft: false };
  const { branch } = Object.assign(pull, fields);
  project.git("switch", "--quiet", "--force-create", branch, project.base);
  const head = project.commit({ "a.txt": "one\ntwo\n" });
  project.git("push", "--quiet", "origin", branch);
  project.git("switch", "--quiet", "main");
  return { ...(await forge.openPull(pull)), pushed: head };
}
