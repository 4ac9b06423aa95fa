// @module-tag slow
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { callerOf } from "../../src/deals/network/call.ts";
import { kill } from "../recovery/support.ts";
import { message, serve } from "../serve/support.ts";
import { bytesUnder, test, until } from "../support/project.ts";

const mandate = (principal, rest) =>
  `principal = "${principal}"\nnetworks = ["makers"]\nintent = "Port a Python tool to TypeScript"\n${rest}\n`;

/** `proctor deal` with the project's store, and with a second one. */
function twoMachines(project) {
  const away = path.join(project.dir, "guest-store");
  const host = (...args) => project.start(["deal", ...args]);
  const guestWith = (env, ...args) =>
    project.start(["deal", ...args], { env: { PROCTOR_HOME: away, ...env } });
  return {
    away,
    host,
    guest: (...args) => guestWith({}, ...args),
    join: (token, ...args) => guestWith({ PROCTOR_DEAL_TOKEN: token }, "join", ...args),
    invite: async (name) =>
      (await host("invite", name, "--network", "makers", "--json")).exits(0).json.token,
  };
}

/**
 * The statuses of empty calls that are all sent in one write, since `fetch` on a busy machine is
 * slower than the limit.
 */
async function burst(url, headers, count) {
  const { host, hostname, port } = new URL(url);
  const request = (connection) => {
    const lines = Object.entries({ ...headers, host, connection, "content-length": 0 }).map(
      (pair) => pair.join(": "),
    );
    return ["POST /a2a HTTP/1.1", ...lines, "", ""].join("\r\n");
  };
  const socket = net.connect(Number(port), hostname);
  socket.write(request("keep-alive").repeat(count - 1) + request("close"));
  return [...(await text(socket)).matchAll(/HTTP\/1\.1 (\d+)/g)].map(([, status]) =>
    Number(status),
  );
}

test("two stores reach an approved deal, each side dying midway, and the host keeps nothing private", {
  tags: "slow",
}, async ({ project }) => {
  const { away, host, guest, join, invite } = twoMachines(project);
  project.write({
    "seller.toml": mandate("seller", "[limits]\nprice = { min = 3000, ideal = 5000 }"),
    "buyer.toml": mandate(
      "buyer",
      'brief = "Our zeppelin launch slipped."\n[facts]\nstart = "Brumaire"\n[limits]\nprice = { max = 4187.125 }',
    ),
    // Each side's speaker hangs at its second turn, until it is let go.
    "speak.mjs": `import fs from "node:fs";
      const { principal, turns } = JSON.parse(fs.readFileSync(0, "utf8"));
      if (turns.length >= 2 && !fs.existsSync(process.env.NOTES + "/go-" + principal)) {
        fs.writeFileSync(process.env.NOTES + "/thinking-" + principal, "");
        await new Promise((resolve) => setTimeout(resolve, 60_000));
      }
      const action = turns.length === 0 ? "propose" : turns.length < 3 ? "counter" : "accept";
      console.log(JSON.stringify({ action, terms: { price: 3500 + turns.length } }));`,
  });
  const run = (side) => side("run", "--follow", "--speaker-cmd", "node speak.mjs");
  const start = async (port) => {
    const running = project.start(["serve", "--port", port, "--json"]);
    await until(() => running.output.stdout.includes("\n"));
    return { running, url: JSON.parse(running.output.stdout).url };
  };
  (await host("add", "seller.toml")).exits(0);
  (await host("run")).exits(0);
  (await guest("add", "buyer.toml")).exits(0);
  const token = await invite("buyer");
  const { running: server, url } = await start("0");
  expect((await join(token, url, "--as", "buyer")).exits(0).stdout).toContain(
    "buyer has joined makers",
  );

  const [sellerRun, firstBuyerRun] = [run(host), run(guest)];
  await project.raised("thinking-buyer");
  await kill(firstBuyerRun);
  project.raise("go-buyer");
  const buyerRun = run(guest);
  await project.raised("thinking-seller");
  await Promise.all([kill(server), kill(sellerRun)]);
  await until(() => buyerRun.output.stdout.includes("cannot be reached"));
  expect((await guest("status")).exits(0).stderr).toContain(`Not up to date with ${url}`);

  project.raise("go-seller");
  await start(new URL(url).port);
  (await host("run", "--speaker-cmd", "node speak.mjs")).exits(0);
  expect(buyerRun.output.stdout).toContain("can be reached again");
  await kill(buyerRun);

  const dealAt = async (side) => (await side("status", "--json")).exits(0).json.deals[0];
  const { id, termsHash, state } = await dealAt(host);
  expect(state).toBe("agreed");
  expect(
    (await host("approve", id, "--terms", termsHash, "--as", "buyer")).exits(2).stderr,
  ).toContain("is a guest");
  (await host("approve", id, "--terms", termsHash)).exits(0);
  (await guest("approve", id, "--terms", termsHash)).exits(0);
  for (const deal of await Promise.all([host, guest].map(dealAt)))
    expect([deal.state, deal.terms, deal.turns.length]).toEqual(["approved", { price: 3502 }, 4]);

  expect(fs.existsSync(path.join(project.env.PROCTOR_HOME, "proctor.db-wal"))).toBe(true);
  const [atHost, atGuest] = [project.env.PROCTOR_HOME, away].map(bytesUnder);
  for (const secret of ["zeppelin", "Brumaire", "4187.125", "buyer.toml", token])
    expect([secret, atGuest.includes(secret), atHost.includes(secret)]).toEqual([
      secret,
      true,
      false,
    ]);
  const tokens = path.join(away, "guest-tokens");
  const tokenFile = path.join(tokens, fs.readdirSync(tokens)[0]);
  expect(fs.statSync(tokenFile).mode & 0o777).toBe(0o600);

  (await guest("leave")).exits(0);
  expect(fs.existsSync(tokenFile)).toBe(false);
});

test("a token acts for its own principal's deals alone, until it is replaced or withdrawn", async ({
  project,
}) => {
  const { host, join, invite } = twoMachines(project);
  project.write({ "seller.toml": mandate("seller", "") });
  (await host("add", "seller.toml")).exits(0);
  expect((await host("invite", "seller", "--network", "makers")).exits(2).stderr).toContain(
    "--handover",
  );
  const [server, old] = [await serve(project), await invite("buyer")];
  const token = await invite("buyer");
  const headers = (token) => ({ ...server.headers, authorization: `Bearer ${token}` });
  const data = (data) => ({ message: message("", { parts: [{ data }] }) });
  const post = (token, params = data({ op: "hello" }), method = "SendMessage") =>
    server.post(method, params, { headers: headers(token) });
  const codeOf = async (...args) => (await (await post(token, ...args)).json()).error.code;

  const { result } = await (await post(token)).json();
  expect(result.message.parts[0].data).toEqual({
    principal: "buyer",
    networks: ["makers"],
    intents: [],
  });
  expect((await post(old)).status).toBe(401);
  for (const route of ["/api/runs", "/api/runs/1", "/other", "/a2a/x"])
    expect((await fetch(server.url + route, { headers: headers(token) })).status).toBe(401);
  expect(await codeOf({ message: message("1. Do it `accept: true`") })).toBe(-32005);
  expect(await codeOf(data({ op: "briefs" }))).toBe(-32602);
  for (const method of ["ListTasks", "GetTask", "CancelTask", "SendStreamingMessage"])
    expect(await codeOf({ id: "1" }, method)).toBe(-32004);
  expect((await post(token, data({ op: "hello", padding: "x".repeat(2 ** 19) }))).status).toBe(413);
  await expect(callerOf(server.url, token)({ padding: "x".repeat(2 ** 19) })).rejects.toThrow(
    "its bound is 524288",
  );

  const refusals = await Promise.all([
    join(server.token, server.url),
    join(token, server.url, "--as", "seller"),
    join(token, "http://host.invalid"),
    join("", server.url),
  ]);
  for (const [index, words] of [
    "proctor deal invite",
    "is for buyer",
    "in the clear",
    "standard input",
  ].entries())
    expect(refusals[index].exits(2).stderr).toContain(words);

  (await host("uninvite", "buyer")).exits(0);
  expect((await post(token)).status).toBe(401);

  const statuses = await burst(server.url, headers(await invite("hasty")), 1000);
  expect([new Set(statuses.slice(0, 200)), statuses.includes(429)]).toEqual([new Set([200]), true]);

  project.command = ["sh", "-c", 'exec "$@" < /dev/zero', "sh", ...project.command];
  expect((await join("", server.url)).exits(2).stderr).toContain("at most 512 characters");
});
