import fs from "node:fs";
import path from "node:path";
import { beforeEach, expect } from "vitest";
import { inOrder, test, WRITE, writes } from "../support/project.ts";
import { confined, needSandbox } from "./support.ts";

beforeEach(({ project, skip }) => needSandbox(project, skip));

test("reading a worktree back runs no filter that the agent set in a submodule", async ({
  project,
}) => {
  project.create(inOrder(writes("a")));
  const library = path.join(project.dir, "library");
  project.git("clone", "--quiet", project.repo, library);
  project.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib");
  project.commit({});
  const trace = path.join(project.dir, "filter-ran");
  project.agent(`${WRITE}; cd lib
    git config filter.trace.clean "touch ${trace}; cat"
    echo '* filter=trace' > .gitattributes; touch -t 202001010000 plan.md`);

  (await project.run(...confined(project))).exits(0);

  expect(fs.existsSync(trace)).toBe(false);
  expect(project.git("diff", "--name-only", "main", "proctor/plan")).toBe("a.txt");
});
