// `proctor watch` in a real terminal: a tmux server of the test's own.
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { expect, vi } from "vitest";
import { quote } from "../../src/text/shell.ts";
import { need } from "../support/programs.ts";
import { PROCTOR } from "../support/project.ts";

export async function watch(context, project, { args = "", env = "" } = {}) {
  const program = need(context, "tmux");
  // A folder of its own, since the socket must outlast the project.
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "proctor-tmux-"));
  const server = ["-u", "-S", path.join(folder, "socket")];
  const tmux = async (...words) =>
    (
      await promisify(execFile)(program, [...server, "-f", "/dev/null", ...words], {
        env: project.env,
      })
    ).stdout;
  const command = `sh -c 'echo $$ > "$NOTES/watch"; exec "$@"' - env ${env} node ${quote(PROCTOR)} watch ${args}`;
  const script = `before=$(stty -g); echo earlier; ${command}; code=$?; test "$before" = "$(stty -g)" && echo "restored $code"; read _`;
  await tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", project.repo, "sh", "-c", script);
  context.onTestFinished(() =>
    tmux("kill-server").finally(() => fs.rmSync(folder, { recursive: true })),
  );

  const screen = (...flags) => tmux("capture-pane", "-p", ...flags);
  return {
    tmux,
    screen,
    press: (...keys) => tmux("send-keys", ...keys),
    type: (text) => tmux("send-keys", "-l", text),
    paste: (text) => tmux("set-buffer", text, ";", "paste-buffer", "-p"),
    resize: (width, height) => tmux("resize-window", "-x", `${width}`, "-y", `${height}`),
    shows: (pattern) =>
      vi.waitFor(
        async () => {
          const text = await screen();
          expect(text).toMatch(pattern);
          return text;
        },
        { timeout: 30_000, interval: 50 },
      ),
  };
}
