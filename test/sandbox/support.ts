import { need } from "../support/programs.ts";

/** Puts bubblewrap on the project's PATH. */
export function needSandbox(project, skip) {
  if (process.platform !== "linux") skip("bubblewrap runs only on Linux");
  project.link(need({ skip }, "bwrap"));
}

/** Flags that confine a run, and leave the scripted agent its notes. */
export const confined = (project) => [
  "--sandbox",
  "--sandbox-write",
  project.notes,
  "--attempts",
  "1",
];
