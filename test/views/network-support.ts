// Servers, ports and certificates on loopback, for the tests that put something before a browser.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { onTestFinished } from "vitest";
import { need } from "../support/programs.ts";

/** Has `server` listen until the test ends, and returns its port. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections?.());
  return server.address().port;
}

export async function freePort() {
  const probe = net.createServer();
  const port = await listen(probe);
  await once(probe.close(), "close");
  return port;
}

/** Writes a self-signed `cert.pem` and its `key.pem` to `folder`, and returns their contents. */
export function certificate(context, folder) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => path.join(folder, name));
  const request =
    "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test";
  execFileSync(need(context, "openssl"), [...request.split(" "), "-keyout", key, "-out", cert], {
    stdio: "ignore",
  });
  return { key: fs.readFileSync(key), cert: fs.readFileSync(cert) };
}
