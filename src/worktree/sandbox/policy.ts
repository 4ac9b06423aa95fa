/** What one process needs of a sandbox, beyond its worktrees. Without `--sandbox`, none of it applies. */
export interface SandboxAccess {
  /** Folders and files that it may write to, and sockets that it may connect to. */
  write?: string[];
  /** Folders that it may read, though they lie in one that is hidden. */
  read?: string[];
  state?: StateFolder[];
  /** In place of its usual arguments, for a program whose own sandbox cannot start inside another. */
  args?: string[];
}

/** A folder in which a CLI keeps both its settings, which must not change, and files that it has to write. */
export interface StateFolder {
  path: string;
  /** The names of its logs, sessions and locks, in which `*` stands for any text. */
  scratch: string[];
  /** Files whose changes must last: a renewed token can void the old one. */
  login?: string[];
}

/** Holds for a real path and all below it, unless a rule for a longer path says otherwise. */
export interface AccessRule {
  path: string;
  access: "hidden" | "read" | "write";
}

/** All that no rule covers can be read and not written. */
interface Policy {
  /** Of two for one path, the later wins. */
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
  /** Arguments with which it does nothing, in a way that needs all that the real ones need. */
  probe: string[];
  /** Whether the program stays, as the parent of what it confines, and takes that with it when it ends. */
  isWrapper: boolean;
  wrap(invocation: SandboxCommand, policy: Policy): Pick<SandboxCommand, "args" | "env">;
}

/** One rule a path, each after those for the folders above it. */
export function outermostFirst<T extends { path: string }>(rules: T[]): T[] {
  return [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort(
    (a, b) => a.path.length - b.path.length,
  );
}

/** A regular expression, in the syntax that JavaScript and POSIX share, for a name in which `*` is any text. */
export function patternFor(name: string): string {
  return name.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replaceAll("*", "[^/]*");
}

export function contains(folder: string, file: string): boolean {
  return `${file}/`.startsWith(folder === "/" ? folder : `${folder}/`);
}
