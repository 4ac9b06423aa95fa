// The macOS sandbox: a profile for sandbox-exec, in which the last rule that matches decides.
import path from "node:path";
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

export const seatbelt: SandboxBackend = {
  program: "sandbox-exec",
  remedies: { missing: "put /usr/bin on PATH", failing: "start proctor outside any other sandbox" },
  probe: ["-p", BASE_PROFILE, "/bin/sh", "-c", ":"],
  isWrapper: false,

  wrap({ command, args, env }, { rules, state, temporary }) {
    const all = outermostFirst<AccessRule>([...rules, { path: temporary, access: "write" }]);
    const profile = [BASE_PROFILE, ...all.flatMap(clausesFor), ...state.flatMap(stateClauses)].join(
      "\n",
    );
    return {
      args: ["-p", profile, command, ...args],
      env: { ...env, TMPDIR: temporary, CLAUDE_CODE_TMPDIR: temporary },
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
  return patterns.map((pattern) => `(allow file-write* (regex ${quoted(pattern)}))`);
}
