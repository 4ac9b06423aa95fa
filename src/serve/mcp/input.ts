// The SDK parses whatever line it is given, so each is measured before it gets there.
import { Transform } from "node:stream";
import { refusal } from "../../a2a/json-rpc.ts";
import { boundedJson, DataTooLarge, MAX_REQUEST_VALUES } from "../../text/data.ts";
import { LIMITS } from "../limits.ts";

const NEWLINE = 0x0a;

/** Passes on whole lines. One whose JSON is past the limits is answered through `reply` instead. */
export function boundedMessages(reply: (line: string) => void): Transform {
  let [pieces, size] = [[] as Buffer[], 0];
  const isAccepted = (line: Buffer) => {
    try {
      // The SDK ends the connection at a line that is too long.
      if (line.length <= LIMITS.mcpMessageBytes) boundedJson(line.toString(), MAX_REQUEST_VALUES);
      return true;
    } catch (error) {
      if (!(error instanceof DataTooLarge)) throw error;
      reply(`${JSON.stringify(refusal(`The message ${error.excess}.`))}\n`);
      return false;
    }
  };
  return new Transform({
    readableObjectMode: true,
    transform(chunk: Buffer, _encoding, done) {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
        pieces.push(chunk.subarray(start, end));
        size += end - start;
        start = end;
        if (chunk[end - 1] !== NEWLINE && size <= LIMITS.mcpMessageBytes) continue;
        const line = Buffer.concat(pieces);
        [pieces, size] = [[], 0];
        if (isAccepted(line)) this.push(line);
      }
      done();
    },
  });
}
