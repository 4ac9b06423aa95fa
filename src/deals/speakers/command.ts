// A shell command as the speaker: the turn's context on stdin, one JSON object on stdout.

import type { Speaker } from "@proctor/negotiation";
import { Capture } from "../../process/capture.ts";
import { runProcess } from "../../process/run.ts";
import { oneLine } from "../../text/clip.ts";
import { parseJson } from "../../text/data.ts";

const MAX_REPLY_BYTES = 2 ** 20;

/** Makes a speaker that runs `command` for each turn, labelling its processes with `owner`. */
export function commandSpeaker(command: string, owner: string): Speaker {
  return async (context, signal) => {
    const [reply, errors] = [new Capture(MAX_REPLY_BYTES, 0), new Capture(0, 500)];
    const { exitCode, exitSignal } = await runProcess({
      command: "sh",
      args: ["-c", command],
      cwd: process.cwd(),
      env: process.env,
      owner,
      signal,
      input: `${JSON.stringify(context)}\n`,
      // The negotiation library aborts `signal` at the deadline.
      timeoutMs: Infinity,
      onStdout(chunk) {
        reply.write(chunk);
        if (!reply.whole) throw new Error("It printed more than the limit of 1 MB.");
      },
      onStderr: errors.write,
    });
    if (exitCode !== 0) {
      const ending = exitCode === null ? `was ended by ${exitSignal}` : `exited with ${exitCode}`;
      const said = oneLine(errors.text(), 600);
      throw new Error(said ? `It ${ending}: ${said}` : `It ${ending}.`);
    }
    const text = reply.text().trim();
    try {
      return parseJson(text);
    } catch (cause) {
      throw new Error(
        "It must print one JSON object, " +
          `and printed ${text ? `this: ${oneLine(text)}` : "nothing."}`,
        { cause },
      );
    }
  };
}
