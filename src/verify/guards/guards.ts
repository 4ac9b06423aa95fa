import picomatch from "picomatch";
import type { Repository } from "../../git/repository.ts";
import type { Change, Entry, Finding } from "../../rules/verification.ts";
import { isCiFile, mayBeCheckScript, runnerScope, testRole } from "./layout.ts";

export interface Inspection {
  edits: (Change & { findings: Finding[]; additive: boolean; renamedTo?: string })[];
  added: (Change & { isTest: boolean })[];
  testsOnly: boolean;
}

export function names(command: string, path: string): boolean {
  return command.split(/[\s"';&|=]+|::/).some((word) => word.replace(/^\.\//, "") === path);
}

export class Guards {
  readonly #repository: Repository;
  readonly #isAdded: (path: string) => boolean;
  readonly #isExcepted: (path: string) => boolean;

  constructor(options: { repository: Repository; base: string; add: string[]; except: string[] }) {
    this.#repository = options.repository;
    this.#isAdded = picomatch(options.add, { dot: true });
    this.#isExcepted = picomatch(options.except, { dot: true });
  }

  async inspect(_parent: string, changes: Change[], commands: string[]): Promise<Inspection> {
    const inspection: Inspection = { edits: [], added: [], testsOnly: changes.length > 0 };
    for (const change of changes) {
      const { path } = change;
      const isTest = testRole(path) !== null;
      const isScript = mayBeCheckScript(path) && commands.some((command) => names(command, path));
      const guarded = isTest || isScript || runnerScope(path) || isCiFile(path) || this.#isAdded(path);
      if (!isTest || change.before) inspection.testsOnly = false;
      if (!guarded || this.#isExcepted(path)) continue;
      if (!change.before) inspection.added.push({ ...change, isTest });
      else {
        const [before, after] = await Promise.all([this.#text(change.before), this.#text(change.after)]);
        inspection.edits.push({ ...change, findings: await this.findings(change), additive: after.startsWith(before) });
      }
    }
    return inspection;
  }

  async putBack(
    _path: string,
    _current: Entry | null,
    original: Entry | null,
    _commands: string[] = [],
  ): Promise<Entry | null> {
    return original;
  }

  async findings(change: Change): Promise<Finding[]> {
    return change.after ? [] : [{ kind: "removed", text: "The file was deleted." }];
  }

  async #text(entry: Entry | null): Promise<string> {
    return (entry && (await this.#repository.objects.text(entry.id))) ?? "";
  }
}
