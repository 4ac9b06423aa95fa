/** @module-tag slow */
// The dashboard behind a real nginx, configured with the block that the manual gives.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished } from "vitest";
import { serve } from "../serve/support.ts";
import { need } from "../support/programs.ts";
import { inOrder, ROOT, test, until, WRITE, writes } from "../support/project.ts";
import { openPage } from "./browser-support.ts";
import { certificate, freePort } from "./network-support.ts";

const MANUAL = fs.readFileSync(path.join(ROOT, "docs/integrating/serve.md"), "utf8");

async function startNginx(context, { dir, env }, { from, to }) {
  const server = /```nginx\n(.*?)```/s
    .exec(MANUAL)[1]
    .replace("listen 443", `listen 127.0.0.1:${from}`)
    .replace(":7420", `:${to}`)
    .replaceAll("/etc/ssl/proctor", dir);
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    .map((name) => `${name}_temp_path ${name};`)
    .join("\n");
  certificate(context, dir);
  fs.writeFileSync(
    path.join(dir, "nginx.conf"),
    `error_log stderr emerg; daemon off; master_process off; pid nginx.pid; events {}
http { access_log access.log; ${folders} ${server} }`,
  );
  // Debian installs it outside an ordinary user's PATH.
  const program = need(context, fs.existsSync("/usr/sbin/nginx") ? "/usr/sbin/nginx" : "nginx");
  const nginx = spawn(program, ["-p", dir, "-c", "nginx.conf", "-e", "stderr"], {
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const closed = once(nginx, "close");
  const stop = () => {
    nginx.kill();
    return closed;
  };
  onTestFinished(stop);
  // It writes this file once it listens.
  await until(() => fs.existsSync(path.join(dir, "nginx.pid")) || nginx.exitCode !== null);
  expect(nginx.exitCode).toBeNull();
  return { stop };
}

test("behind nginx, a person logs in, sees a run change, and approves a step", async ({
  project,
  skip,
}) => {
  const context = { skip, onTestFinished };
  project.create(inOrder(writes("a"), `${writes("b")} [approval]`));
  project.agent(`echo "first line"; wait_for more; echo "second line"; wait_for finish; ${WRITE}`);
  const ports = { from: await freePort(), to: await freePort() };
  const nginx = await startNginx(context, project, ports);
  const url = `https://localhost:${ports.from}`;
  const server = await serve(project, ["--port", `${ports.to}`, "--public-url", url]);
  expect(server.url).toBe(url);
  const { page, visit, sees, press, region } = await openPage(context, project, {
    ignoreHTTPSErrors: true,
  });

  await visit(server, "");
  await sees("No runs yet");
  await sees(/^Live$/);
  expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
  // A page whose stream is held up by the proxy would reconnect, and catch up that way.
  const reconnections = [];
  page.on("request", (request) => request.url().endsWith("/events") && reconnections.push(request));

  const run = project.run("--wait");
  await page.getByRole("link", { name: "repo / plan.md" }).click();
  await region("Plan").getByRole("link", { name: "Build a" }).click();
  await sees("first line");
  project.raise("more");
  await sees("second line");
  project.raise("finish");
  await page.getByRole("navigation").getByRole("link", { name: "Inbox" }).click();
  await press("Approve");
  expect((await run).exits(0).states).toEqual(["completed", "completed"]);
  await sees("Nothing waits for you");
  expect(reconnections).toEqual([]);

  await server.stop();
  await sees("Connection lost");
  await nginx.stop();
  const log = fs.readFileSync(path.join(project.dir, "access.log"), "utf8");
  expect(log).toContain("POST /api/session");
  expect(log).not.toContain(server.token);
});
