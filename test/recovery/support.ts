import fs from "node:fs";
import path from "node:path";
import { processTable } from "../../src/process/table.ts";

/**
 * For a script: leaves a child that has left its process group and lost its parent, and notes its
 * pid as NAME.
 */
export const escapes = (name) =>
  `(perl -e 'setpgrp; exec qw(sleep 600)' >/dev/null 2>&1 & echo $! > "$NOTES/${name}")`;

/** Those of the notes whose pids are still alive. */
export const alive = (project, ...notes) =>
  notes.filter((name) => {
    if (!project.note(name)) throw new Error(`No pid was noted as ${name}.`);
    return processTable.find(Number(project.note(name))) !== null;
  });

/** Holds the first git command that has `words` in it: raises `held`, and goes on at `released`. */
export function holdGit(project, words) {
  const shim = path.join(project.bin, "git");
  const git = fs.realpathSync(shim);
  fs.rmSync(shim);
  const script = `#!/bin/sh
case "$*" in *"${words}"*)
  if mkdir "$NOTES/once" 2>/dev/null; then
    touch "$NOTES/held"
    while [ -d "$NOTES" ] && [ ! -e "$NOTES/released" ]; do sleep 0.05; done
  fi
esac
exec ${git} "$@"
`;
  fs.writeFileSync(shim, script, { mode: 0o755 });
}

/**
 * A check that passes on any commit that has `ID.txt`, but raises `checking-ID` and waits for `go`
 * first.
 */
export const slowCheck = (id) =>
  `accept-once: test -f ${id}.txt && touch $NOTES/checking-${id} && while test -d $NOTES -a ! -e $NOTES/go; do sleep 0.1; done`;

export async function kill(running) {
  running.child.kill("SIGKILL");
  await running;
}
