// The macOS sandbox: a profile for sandbox-exec, in which the last rule that matches decides.
import path from "node:path";
import { homeOf, realPaths } from "./paths.ts";
import {
  type AccessRule,
  outermostFirst,
  patternFor,
  type SandboxBackend,
  type StateFolder,
} from "./policy.ts";

const BASE_PROFILE = `(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty.*|ptmx|dtracehelper|fd/.*|std(out|err))$"))
(deny signal process-info*)
(allow signal process-info* (target same-sandbox))
(deny appleevent-send lsopen job-creation)`;

/**
 * `mktemp` and `xcrun` ignore `TMPDIR`, and write to the user's temporary folder. Only the names
 * that they make are writable there: `mktemp` ends each with a dot and eight or more characters.
 */
const SYSTEM_TEMPORARY_FILES = [`[^/]+\\.${"[A-Za-z0-9]".repeat(8)}+`, "xcrun_db[^/]*"].map(
  (name) => `^/private/var/folders/[^/]+/[^/]+/T/${name}(/|$)`,
);

/** The login keychain, the file that replaces it when it is saved, and its lock. */
const KEYCHAIN_FILES = ["login.keychain-db", "login.keychain-db.sb-*", ".fl*"];

export const seatbelt: SandboxBackend = {
  program: "sandbox-exec",
  remedies: { missing: "put /usr/bin on PATH", failing: "start proctor outside any other sandbox" },
  probe: ["-p", BASE_PROFILE, "/bin/sh", "-c", ":"],
  isWrapper: false,
  mountsTmp: false,

  wrap({ command, args, env }, { rules, state, temporary }) {
    const all = outermostFirst<AccessRule>([...rules, { path: temporary, access: "write" }]);
    const profile = [
      BASE_PROFILE,
      ...SYSTEM_TEMPORARY_FILES.map(allowWriting),
      ...all.flatMap(clausesFor),
      ...[...state, ...keychainFor(state, env)].flatMap(stateClauses),
    ].join("\n");
    return {
      args: ["-p", profile, command, ...args],
      env: {
        ...env,
        TMPDIR: temporary,
        CLAUDE_CODE_TMPDIR: temporary,
        TMPPREFIX: path.join(temporary, "zsh"), // Where zsh writes its here-documents.
      },
    };
  },
};

const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;

function clausesFor({ path, access }: AccessRule): string[] {
  const below = `(subpath ${quoted(path)})`;
  const allowIf = (allowed: boolean) => (allowed ? "allow" : "deny");
  // Metadata stays readable: a path cannot be resolved without that of the folders above it.
  return [
    `(${allowIf(access !== "hidden")} file-read-data ${below})`,
    `(${allowIf(access === "write")} file-write* ${below})`,
    `(${allowIf(access === "write")} network-outbound (remote unix-socket ${below}))`,
  ];
}

/**
 * Lets an agent CLI write its real scratch and login files, since macOS cannot mount temporary ones
 * over them.
 */
function stateClauses({ path: folder, scratch, login = [] }: StateFolder): string[] {
  const patterns = [...scratch, ...login].map(
    (name) => `^${patternFor(path.join(folder, name))}(/|$)`,
  );
  return patterns.map(allowWriting);
}

/**
 * A CLI that has a login may keep it in the Keychain. A renewed token voids the old one, so the
 * user would be logged out if it could not be saved.
 */
function keychainFor(state: StateFolder[], env: NodeJS.ProcessEnv): StateFolder[] {
  if (!state.some(({ login }) => login?.length)) return [];
  const folders = realPaths([path.join(homeOf(env), "Library/Keychains")]);
  return folders.map((folder) => ({ path: folder, scratch: [], login: KEYCHAIN_FILES }));
}

function allowWriting(pattern: string): string {
  return `(allow file-write* (regex ${quoted(pattern)}))`;
}
