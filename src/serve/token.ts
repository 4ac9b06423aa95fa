import { chmodSync, existsSync } from "node:fs";
import { UserError } from "../errors.ts";
import type { Home } from "../store/home.ts";
import { readTokenFile, writeTokenFile } from "../store/token-file.ts";
import { newToken } from "../text/tokens.ts";

const TOKEN_PATTERN = /^[\w.~+/=-]{16,512}$/;
const TOKEN_PATTERN_IN_WORDS = "16 to 512 letters, digits or any of - . _ ~ + / =";

/** The owner's token: the one supplied, or else the one that the store keeps. */
export function ownerToken(
  { serveToken: file }: Home,
  supplied: string | undefined,
  renew: boolean,
): string {
  if (supplied) {
    if (renew)
      throw new UserError(
        "PROCTOR_SERVE_TOKEN is set, so --new-token would have no effect; drop one of them.",
      );
    if (!TOKEN_PATTERN.test(supplied.trim()))
      throw new UserError(`PROCTOR_SERVE_TOKEN must be ${TOKEN_PATTERN_IN_WORDS}`);
    return supplied.trim();
  }
  if (renew || !existsSync(file)) writeTokenFile(file, newToken());
  chmodSync(file, 0o600);
  const token = readTokenFile(file);
  if (!TOKEN_PATTERN.test(token))
    throw new UserError(`${file} does not hold a token; replace it with --new-token.`);
  return token;
}
