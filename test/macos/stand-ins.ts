// Makes proctor take its macOS paths on Linux, with scripts in place of the programs that differ.
import fs from "node:fs";
import path from "node:path";
import { need } from "../support/programs.ts";
import { ROOT } from "../support/project.ts";

// SQLite's binary is chosen by platform, so it is loaded before the platform changes.
const PRELOAD = `require(${JSON.stringify(path.join(ROOT, "node_modules/@photostructure/sqlite"))});
Object.defineProperty(process, "platform", { value: "darwin" });
`;

export function pretendToBeMac(project, context) {
  if (process.platform !== "linux") context.skip("The stand-ins are for Linux");
  const programs = {
    // Shows no environment at all, as macOS does for its own programs.
    ps: `[ "$1" = -E ] || exit 1; shift; exec ${need(context, "ps")} "$@"`,
    cp: `echo "$1 $2" >> ${project.notes}/cp; [ "$2" = -c ] || exit 64; exec /bin/cp -a "$3" "$4"`,
    caffeinate: `echo $$ "$@" > ${project.notes}/caffeinate; exec tail --pid="$4" -f /dev/null`,
    "sandbox-exec": '[ "$1" = -p ] || exit 64; export PROFILE="$2"; shift 2; exec "$@"',
  };
  for (const [name, script] of Object.entries(programs))
    fs.writeFileSync(path.join(project.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const preload = path.join(project.dir, "darwin.cjs");
  fs.writeFileSync(preload, PRELOAD);
  project.command.splice(1, 0, "--require", preload);
}

/** Whether a sandbox profile lets `file` be written. The last rule that matches decides. */
export function mayWrite(profile, file) {
  const rules = profile.matchAll(
    /^\((allow|deny) file-write\* \((subpath|regex) (#?)(".*")\)\)$/gm,
  );
  const last = [...rules].findLast(([, , kind, isRaw, quoted]) => {
    const text = isRaw ? quoted.slice(1, -1) : JSON.parse(quoted);
    return kind === "regex" ? new RegExp(text).test(file) : `${file}/`.startsWith(`${text}/`);
  });
  return last?.[1] === "allow";
}
