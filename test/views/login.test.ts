/** @module-tag slow */
// What the dashboard's login gives away to other ports, directly and behind a TLS proxy.
import http from "node:http";
import https from "node:https";
import { expect, onTestFinished } from "vitest";
import { serve } from "../serve/support.ts";
import { inOrder, test, writes } from "../support/project.ts";
import { openPage } from "./browser-support.ts";
import { certificate, freePort, listen } from "./network-support.ts";

/** Serves behind a proxy that, like nginx by default, replaces the Host. */
async function serveBehindProxy(project, credentials) {
  const port = await freePort();
  const proxy = https.createServer(credentials, (request, response) => {
    const headers = { ...request.headers, host: `127.0.0.1:${port}` };
    const target = { host: "127.0.0.1", port, path: request.url, method: request.method, headers };
    const onReply = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request.pipe(http.request(target, onReply).on("error", () => response.destroy()));
  });
  const url = `https://127.0.0.1:${await listen(proxy)}`;
  const server = await serve(project, ["--port", `${port}`, "--public-url", url]);
  return { ...server, direct: `http://127.0.0.1:${port}` };
}

test.for(["http", "https"])(
  "over %s, the page can act, and a server on another port that gets its cookie cannot",
  async (scheme, { project, skip }) => {
    const context = { skip, onTestFinished };
    project.create(inOrder(`${writes("a")} [approval]`));
    project.agent("true");
    const { run } = (await project.run()).exits(3).json;
    const credentials = scheme === "https" && certificate(context, project.dir);
    const server = await (credentials ? serveBehindProxy(project, credentials) : serve(project));
    const { page, visit, press, sees } = await openPage(context, project, {
      ignoreHTTPSErrors: true,
    });
    await visit(server, "inbox");

    let cookie = "";
    const onRequest = (request, response) => {
      cookie ||= request.headers.cookie;
      response.setHeader("content-type", "text/html").end("<p>A development server</p>");
    };
    const other = credentials
      ? https.createServer(credentials, onRequest)
      : http.createServer(onRequest);
    await page.goto(`${scheme}://127.0.0.1:${await listen(other)}/api/items`);
    expect(cookie).toMatch(/^proctor\d+=/);
    expect(await page.evaluate("localStorage.length")).toBe(0);

    const withCookie = async (route, body) => {
      const headers = { cookie, origin: server.url, "content-type": "application/json" };
      const init = body && { method: "POST", body: JSON.stringify(body) };
      return (await fetch(`${server.direct ?? server.url}/api/${route}`, { headers, ...init }))
        .status;
    };
    expect(await withCookie(`runs/${run}/steer`, { act: "cancel" })).toBe(401);
    expect(await withCookie("session", {})).toBe(401);
    for (const route of ["overview", `runs/${run}/detail`, "principals/buyer"])
      expect(await withCookie(route)).toBe(401);
    expect(await withCookie("runs")).toBe(200);

    await page.goto(`${server.url}/#/inbox`);
    await press("Approve");
    await sees(/Approved/);
    await sees(/^Live$/);
    expect((await project.status()).states).toEqual(["pending"]);
  },
);
