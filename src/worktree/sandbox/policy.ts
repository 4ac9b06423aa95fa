// What a sandbox allows, in terms that every operating system's backend shares.
/**
 * What one process needs of a sandbox, beyond its worktrees. Without `--sandbox`, none of it
 * applies.
 */
export interface SandboxAccess {
  /** Folders and files that the process may write to, and sockets that it may connect to. */
  write?: string[];
  /** Folders that the process may read, though they lie in a hidden folder. */
  read?: string[];
  /** Files and folders that the process must not read. */
  hidden?: string[];
  state?: StateFolder[];
  /**
   * Arguments to use instead of the usual ones, for a program whose own sandbox cannot start inside
   * another.
   */
  args?: string[];
}

/**
 * A folder in which a CLI keeps both its settings, which must not change, and files that it has to
 * write.
 */
export interface StateFolder {
  path: string;
  /** The names of the CLI's logs, sessions and locks, in which `*` stands for any text. */
  scratch: string[];
  /** Login files, whose changes must be kept because a renewed token can void the old one. */
  login?: string[];
}

/**
 * The access allowed to a real path and all below it, unless a rule for a longer path says
 * otherwise.
 */
export interface AccessRule {
  path: string;
  access: "hidden" | "read" | "write";
}

/** What a sandboxed process may access. A path that no rule covers is read-only. */
interface Policy {
  /** If two rules have the same path, the later one wins. */
  rules: AccessRule[];
  state: StateFolder[];
  /** An empty folder that is removed when the process has ended. */
  temporary: string;
}

export interface SandboxCommand {
  command: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** An operating system's way of enforcing a policy. */
export interface SandboxBackend {
  program: string;
  /** What to do if the program is missing, and if it fails. */
  remedies: { missing: string; failing: string };
  /** Arguments for a trial run that does nothing, but needs the same privileges as a real one. */
  probe: string[];
  /**
   * Whether the sandbox program keeps running as the command's parent, and kills the command when
   * it ends.
   */
  isWrapper: boolean;
  /** Whether the process sees `Policy.temporary` as /tmp, and not at its real path. */
  mountsTmp: boolean;
  wrap(invocation: SandboxCommand, policy: Policy): Pick<SandboxCommand, "args" | "env">;
}

/** Keeps the last rule for each path, and sorts each after the rules for the folders above it. */
export function outermostFirst<T extends { path: string }>(rules: T[]): T[] {
  return [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort(
    (a, b) => a.path.length - b.path.length,
  );
}

/**
 * A regular expression, in the syntax that JavaScript and POSIX share, for a name in which `*` is
 * any text.
 */
export function patternFor(name: string): string {
  return name.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replaceAll("*", "[^/]*");
}

export function contains(folder: string, file: string): boolean {
  return `${file}/`.startsWith(folder === "/" ? folder : `${folder}/`);
}
