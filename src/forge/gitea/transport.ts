// Sends requests to a Gitea or Forgejo server. The token goes to that server and nowhere else.
import { codeOf, messageOf } from "../../errors.ts";
import { Capture } from "../../process/capture.ts";
import { type ApiRequest, MAX_REPLY_BYTES, type Reply, type Transport } from "../api.ts";
import { ForgeError } from "../errors.ts";
import { LOG_END_BYTES } from "../forge.ts";

const TIMEOUT_MS = 2 * 60_000;
const MAX_REDIRECTS = 5;

/** Paths start at the server's address, and not at `api/v1`, since one web route is needed too. */
export function giteaTransport(server: string, token: string, signal: AbortSignal): Transport {
  const { origin, host } = new URL(server);

  async function follow({ method, path, body }: ApiRequest, limit: AbortSignal) {
    let url = new URL(`${server}/${path}`);
    for (let count = 0; ; count++) {
      const response = await fetch(url, {
        method,
        headers: { authorization: `token ${token}`, "content-type": "application/json" },
        body: body ? JSON.stringify(body) : null,
        redirect: "manual",
        signal: limit,
      });
      // A repository that was renamed answers with a redirect.
      const location = response.headers.get("location");
      const hasMoved = [301, 307, 308].includes(response.status);
      if (!hasMoved || !location || count === MAX_REDIRECTS) return response;
      await response.body?.cancel();
      url = new URL(location, url);
      if (url.origin !== origin)
        throw new ForgeError(
          "refused",
          `${origin} redirects to ${url.origin}, where proctor will not send its token. If the forge has moved, correct the remote's URL.`,
        );
    }
  }

  async function textOf(response: Response, isLog = false): Promise<string> {
    const capture = isLog ? new Capture(0, LOG_END_BYTES) : new Capture(MAX_REPLY_BYTES, 0);
    for await (const chunk of response.body ?? []) capture.write(Buffer.from(chunk));
    return capture.text();
  }

  return {
    host,
    loginAdvice: "Put a new one in GITEA_TOKEN.",
    async send(request): Promise<Reply> {
      const timeout = AbortSignal.timeout(TIMEOUT_MS);
      try {
        const response = await follow(request, AbortSignal.any([signal, timeout]));
        const { status, headers } = response;
        return { status, headers, text: await textOf(response, request.isLog) };
      } catch (error) {
        if (error instanceof ForgeError) throw error;
        const cause = (error instanceof Error && error.cause) || error;
        const text = timeout.aborted ? "no answer in time" : messageOf(cause) || codeOf(cause);
        return { status: 0, headers: new Headers(), text: text ?? "" };
      }
    },
  };
}
