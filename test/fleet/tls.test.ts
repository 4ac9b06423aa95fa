// @module-tag slow
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http2 from "node:http2";
import path from "node:path";
import { expect, onTestFinished } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, WRITE, writes } from "../support/project.ts";
import { fleetTest } from "./support.ts";

const test = fleetTest();
const UNAUTHENTICATED = 16;

/**
 * The development server has neither TLS nor keys, so this stands in front of it, as a gateway does
 * in production.
 */
async function gateway(address, credentials, apiKey) {
  const behind = http2.connect(`http://${address}`);
  const front = http2.createSecureServer(credentials).on("stream", (stream, headers) => {
    stream.on("error", () => {});
    if (headers.authorization !== `Bearer ${apiKey}`) {
      const refusal = {
        "content-type": "application/grpc",
        "grpc-status": UNAUTHENTICATED,
        "grpc-message": "bad-key",
      };
      return stream.respond(refusal, { endStream: true });
    }
    const call = behind.request({ ...headers, ":scheme": "http" }).on("error", () => {});
    let trailers = {};
    call.on("trailers", (received) => (trailers = received));
    call.on("response", (response) => {
      if (stream.destroyed) return;
      if (response["grpc-status"]) return stream.respond(response, { endStream: true });
      stream.respond(response, { waitForTrailers: true });
      call.pipe(stream.on("wantTrailers", () => stream.sendTrailers(trailers)));
    });
    stream.on("close", () => call.close(http2.constants.NGHTTP2_CANCEL)).pipe(call);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    front.close();
    behind.destroy();
  });
  return `127.0.0.1:${front.address().port}`;
}

test("Temporal's own settings give TLS and an API key to a run and its worker", async ({
  project,
  fleet,
  skip,
}) => {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => path.join(project.dir, name));
  const subject =
    "-subj /CN=temporal.test -addext subjectAltName=DNS:temporal.test -addext basicConstraints=CA:FALSE";
  const request =
    `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 ${subject}`.split(" ");
  execFileSync(need({ skip }, "openssl"), [...request, "-keyout", key, "-out", cert], {
    stdio: "ignore",
  });
  fleet.flags[1] = await gateway(
    fleet.server.address,
    { key: fs.readFileSync(key), cert: fs.readFileSync(cert) },
    "right",
  );
  Object.assign(project.env, {
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert,
    TEMPORAL_TLS_SERVER_NAME: "temporal.test",
  });
  project.create(inOrder(writes("a")));
  project.agent(`env > "$NOTES/env"; ${WRITE}`);

  project.env.TEMPORAL_API_KEY = "wrong";
  expect((await fleet.run()).all).toContain("Temporal refused the credentials");
  expect((await fleet.worker("one")).exits(2).stderr).toContain("bad-key");

  project.env.TEMPORAL_API_KEY = "right";
  fleet.worker("one");
  expect((await fleet.run()).exits(0).states).toEqual(["completed"]);
  expect(project.note("env")).not.toContain("TEMPORAL_");
});
