// The Linux sandbox: a PID namespace, and a mount namespace that is read-only except for what the
// policy allows.
import { mkdirSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { realPaths } from "./paths.ts";
import {
  type AccessRule,
  outermostFirst,
  patternFor,
  type SandboxBackend,
  type StateFolder,
} from "./policy.ts";
import { neededFromTmp } from "./shared-tmp.ts";

const ISOLATION = [
  ...["--unshare-pid", "--unshare-ipc", "--new-session", "--die-with-parent"],
  // Root would otherwise keep the right to undo the mounts.
  ...["--cap-drop", "ALL"],
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
];

/**
 * The sandbox's first process, which runs the real command. Everything in the namespace is killed
 * as soon as this script exits. So after SIGTERM it waits until only it and bubblewrap's init are
 * left, which gives the rest time to clean up.
 */
const INIT_SCRIPT = `exec 3>&2 2>/dev/null
ending=no
trap 'ending=yes' TERM
(exec "$@" 2>&3 3>&-)
status=$?
while [ "$ending" = yes ] && set -- /proc/[0-9]* && [ $# -gt 2 ]; do sleep 0.05; done
exit $status`;

/** `source` is the folder that appears at `path`, if that is not the path's own. */
type Mount = AccessRule & { source?: string };

export const bubblewrap: SandboxBackend = {
  program: "bwrap",
  remedies: {
    missing: "install the bubblewrap package",
    failing: "allow unprivileged user namespaces on this machine or in this container",
  },
  probe: [...ISOLATION, "/bin/sh", "-c", ":"],
  isWrapper: true,
  mountsTmp: true,

  wrap(invocation, { rules, state, temporary }) {
    const env = { ...invocation.env, TMPDIR: "/tmp", TMP: "/tmp", TEMP: "/tmp" };
    const readable = rules.filter(({ access }) => access === "read").map((rule) => rule.path);
    const mounts = outermostFirst<Mount>([
      ...neededFromTmp({ ...invocation, env }, readable).map(
        (path): Mount => ({ path, access: "read" }),
      ),
      temporaryMount("/tmp", path.join(temporary, "tmp")),
      ...state.flatMap((folder, index) =>
        stateMounts(folder, path.join(temporary, `state-${index}`)),
      ),
      ...rules,
    ]);
    // Hidden folders are made read-only last, since the mount points inside them have to be made
    // first.
    const sealed = mounts.filter(isHiddenFolder).flatMap((mount) => ["--remount-ro", mount.path]);
    const command = [
      "/bin/sh",
      "-c",
      INIT_SCRIPT,
      "sandbox",
      invocation.command,
      ...invocation.args,
    ];
    return {
      args: [
        ...ISOLATION,
        ...mounts.flatMap(flagsFor),
        ...sealed,
        "--chdir",
        invocation.cwd,
        ...command,
      ],
      env,
    };
  },
};

function temporaryMount(folder: string, source: string): Mount {
  mkdirSync(source);
  return { path: folder, access: "write", source };
}

/**
 * Mounts for an agent CLI's state folder. The CLI sees its real settings, read-only, and any file
 * that it adds goes to the temporary folder `source`.
 */
function stateMounts({ path: folder, scratch, login = [] }: StateFolder, source: string): Mount[] {
  const isScratch = new RegExp(`^(${scratch.map(patternFor).join("|")})$`);
  const kept = readdirSync(folder)
    .filter((name) => !isScratch.test(name))
    .map(
      (name): Mount => ({
        path: path.join(folder, name),
        access: login.includes(name) ? "write" : "read",
      }),
    );
  return [
    temporaryMount(folder, source),
    ...kept.filter((mount) => realPaths([mount.path]).length > 0),
  ];
}

function isHiddenFolder({ path, access }: Mount): boolean {
  return access === "hidden" && statSync(path).isDirectory();
}

function flagsFor(mount: Mount): string[] {
  const { path, access, source = path } = mount;
  if (access === "hidden")
    return isHiddenFolder(mount) ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
  return [access === "write" ? "--bind" : "--ro-bind-try", source, path];
}
