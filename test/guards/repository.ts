// Real repositories for the guards to inspect.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, beforeAll } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { changesBetween } from "../../src/git/trees.ts";
import { Guards } from "../../src/verify/guards/guards.ts";
import { readChanges } from "../../src/verify/source-changes.ts";

/**
 * Gives a test file one repository, and a function that commits `before`, changes it, and inspects
 * the change.
 */
export function useInspector() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "proctor-guards-"));
  const env = { PATH: process.env.PATH, HOME: dir };
  let repository;
  let branches = 0;
  beforeAll(async () => {
    execFileSync("git", ["init", "--quiet"], { cwd: dir, env });
    repository = await openRepository(dir, env);
  });
  afterAll(() => {
    repository.objects.close();
    fs.rmSync(dir, { recursive: true, force: true });
  });

  /** In `changed`, null deletes a file. */
  return async (before, changed, { commands = [], add = [], except = [] } = {}) => {
    const branch = `refs/heads/case-${branches++}`;
    const commit = (files, mark) =>
      `commit ${branch}\nmark :${mark}\ncommitter Test <test@example.com> 0 +0000\ndata 0\n${Object.entries(
        files,
      )
        .map(([name, text]) =>
          text === null
            ? `D ${name}\n`
            : `M 644 inline ${name}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
        )
        .join("")}\nget-mark :${mark}\n`;
    const input = commit(before, 1) + commit(changed, 2);
    const [base, tip] = (await repository.git.text(["fast-import", "--quiet"], { input })).split(
      "\n",
    );
    const guards = new Guards({ repository, base, add, except });
    const changes = await changesBetween(repository, base, tip);
    const inspection = await guards.inspect(base, changes, commands);
    return {
      ...inspection,
      edited: inspection.edits.map((edit) => edit.path),
      kinds: inspection.edits.flatMap(({ findings }) => findings.map(({ kind }) => kind)),
      readChanges: () => readChanges(repository, changes),
      /** As a run that has resumed would do it, knowing only the commands. */
      async putBack(file) {
        const { before, after } = changes.find((change) => change.path === file);
        const entry = await new Guards({ repository, base, add, except }).putBack(
          base,
          { path: file, before, after },
          commands,
        );
        return entry && repository.objects.text(entry.id);
      },
    };
  };
}
