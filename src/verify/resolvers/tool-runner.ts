import { readFile } from "node:fs/promises";
import path from "node:path";
import { Capture } from "../../process/capture.ts";
import { succeeded } from "../../process/run.ts";
import { which } from "../../process/which.ts";
import type { WorktreeLauncher, WorktreePool } from "../../worktree/pool.ts";
import { SetupError, type WorktreePaths } from "../../worktree/provisioner.ts";
import { lstatIfExists } from "../../worktree/setup/files.ts";
import { faultOf } from "../local-runner.ts";

interface ToolRunnerOptions {
  /** Worktrees in which nothing is installed, since their lockfiles are not yet right. */
  pool: WorktreePool;
  launch: WorktreeLauncher;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
}

interface Rewrite {
  commit: string;
  /** The file that the program rewrites. The program runs in its folder. */
  path: string;
  program: string;
  args: string[];
  signal: AbortSignal;
}

type Rewritten = { text: string } | { fault: string };

/** Runs the program that generates a file, in a worktree, and in the sandbox if there is one. */
export class ToolRunner {
  readonly #options: ToolRunnerOptions;

  constructor(options: ToolRunnerOptions) {
    this.#options = options;
  }

  has(program: string): boolean {
    return which(program, this.#options.env) !== null;
  }

  /** Resolves to the file's new text. Whatever else the program changes is thrown away. */
  async rewrite(request: Rewrite): Promise<Rewritten> {
    try {
      return await this.#options.pool.use(request, ({ paths }) => this.#runIn(paths, request));
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      return { fault: error.explanation };
    }
  }

  async #runIn(paths: WorktreePaths, request: Rewrite): Promise<Rewritten> {
    const { launch, env, timeoutMs } = this.#options;
    const { program, args, signal } = request;
    const file = path.join(paths.path, request.path);
    const output = new Capture(1000, 3000);
    const command = which(program, env) ?? program;
    const listeners = { onStdout: output.write, onStderr: output.write };
    const result = await launch(
      { command, args, cwd: path.dirname(file), env, timeoutMs, signal, ...listeners },
      paths,
    );
    signal.throwIfAborted();
    const shown = `\`${[program, ...args].join(" ")}\``;
    if (!succeeded(result))
      return { fault: `${shown} ${faultOf(result, timeoutMs)}.\n${output.text()}`.trimEnd() };
    // A link could lead to a file that the sandbox hides from the program.
    if (!lstatIfExists(file)?.isFile()) return { fault: `${shown} left no such file.` };
    return { text: (await readFile(file, "utf8")).replace(/^\uFEFF/, "").replaceAll("\r\n", "\n") };
  }
}
