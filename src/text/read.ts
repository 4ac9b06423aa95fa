import { readFileSync, statSync } from "node:fs";
import { codeOf, messageOf, UserError } from "../errors.ts";

/**
 * Reads a user's UTF-8 file, dropping its byte-order mark unless `keepMark`. Errors call the file
 * `shownAs`.
 */
export function readTextFile(
  file: string,
  maxBytes: number,
  shownAs = file,
  { keepMark = false } = {},
): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new UserError(`${shownAs} is not a file.`);
    if (stats.size > maxBytes) {
      throw new UserError(
        `${shownAs} is larger than the limit of ${Math.round(maxBytes / 2 ** 20)} MB; split it up.`,
      );
    }
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: keepMark }).decode(
      readFileSync(file),
    );
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (codeOf(error) === "ENOENT")
      throw new UserError(`${shownAs} does not exist; check the path.`, { cause: error });
    if (codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA") {
      throw new UserError(`${shownAs} is not UTF-8 text; save it as UTF-8.`, { cause: error });
    }
    throw new UserError(`${shownAs} cannot be read: ${messageOf(error)}`, { cause: error });
  }
}
