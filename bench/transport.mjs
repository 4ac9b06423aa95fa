// Compares the strict transport with the official client on one stream, and has it refuse replies
// of 200 MB. The peer runs here, and each measurement in a child process, so that its CPU time and
// memory are the client's alone.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import { pipeline } from "node:stream";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { SendMessageRequest } from "@a2a-js/sdk";
import { bundleSource, median } from "./support.mjs";

const EVENTS = 20_000;
/**
 * The clients alternate over many short rounds, so that a noisy machine slows both clients alike.
 */
const ROUNDS = 61;
const MB = 1_000_000;
const HUGE_MB = 200;
const MAX_EXTRA_MB = 30;
const BOUNDS = { maxRequestBytes: MB, maxResponseBytes: 4 * MB };
const REQUEST = SendMessageRequest.fromJSON({
  message: { messageId: "m", role: "ROLE_USER", parts: [{ text: "go" }] },
});
const SELF = fileURLToPath(import.meta.url);

async function eventsPerCpuSecond(stream) {
  const before = process.cpuUsage();
  let count = 0;
  for await (const _ of stream) count++;
  const { user, system } = process.cpuUsage(before);
  if (count !== EVENTS + 1) throw new Error(`Only ${count} events arrived.`);
  return count / ((user + system) / 1e6);
}

async function measureSpeed({ streamMessage }, endpoint) {
  const { JsonRpcTransportFactory } = await import("@a2a-js/sdk/client");
  const sdk = await new JsonRpcTransportFactory().create(endpoint, {});
  const rates = { strict: [], official: [] };
  for (let round = 0; round <= ROUNDS; round++) {
    rates.strict.push(await eventsPerCpuSecond(streamMessage({ endpoint, ...BOUNDS }, REQUEST)));
    rates.official.push(await eventsPerCpuSecond(sdk.sendMessageStream(REQUEST)));
  }
  // The first round only warms up.
  const [strict, official] = [rates.strict.slice(1), rates.official.slice(1)];
  const ratio = median(strict.map((rate, round) => rate / official[round]));
  return { strict: median(strict), official: median(official), ratio };
}

async function measureMemory({ sendMessage, streamMessage }, endpoint) {
  const peer = { endpoint, ...BOUNDS };
  const before = process.memoryUsage.rss();
  const call = endpoint.includes("/event")
    ? streamMessage(peer, REQUEST).next()
    : sendMessage(peer, REQUEST);
  const { kind } = await call.catch((error) => error);
  // resourceUsage().maxRSS would be wrong here: on Linux it starts from the parent's peak.
  const peak = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] * 1024;
  return { kind, extraMb: (peak - before) / MB };
}

function* smallEvents(id) {
  const frame = (result) => `data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`;
  const ids = { taskId: "task-1", contextId: "context-1" };
  const artifact = { artifactId: "answer", parts: [{ text: "a few words of an agent's answer" }] };
  const batch = frame({ artifactUpdate: { ...ids, artifact, append: true } }).repeat(100);
  for (let sent = 0; sent < EVENTS; sent += 100) yield batch;
  yield frame({ statusUpdate: { ...ids, status: { state: "TASK_STATE_COMPLETED" } } });
}

async function answer(request, response) {
  const { id } = await json(request);
  const [, what, encoding = "identity"] = request.url.split("/");
  const type = what === "reply" ? "application/json" : "text/event-stream";
  response.writeHead(200, { "content-type": type, "content-encoding": encoding });
  const huge = Array(HUGE_MB).fill(Buffer.alloc(MB, "x"));
  if (encoding === "gzip") response.end(gzipSync(Buffer.concat(huge)));
  else if (encoding === "br")
    response.end(
      brotliCompressSync(Buffer.concat(huge), { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } }),
    );
  else pipeline(what === "small" ? smallEvents(id) : huge, response, () => {});
}

async function compare() {
  const bundle = await bundleSource("packages/a2a-transport/src/index.ts");
  const server = http.createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const measure = async (what, path) => {
    const url = `http://127.0.0.1:${server.address().port}/${path}`;
    return JSON.parse(
      (await promisify(execFile)(process.execPath, [SELF, what, url, bundle])).stdout,
    );
  };

  const { strict, official, ratio } = await measure("speed", "small");
  console.log(
    `events a CPU second: strict ${Math.round(strict)}, official ${Math.round(official)}, ratio ${ratio.toFixed(2)}`,
  );
  let passed = ratio >= 1;
  for (const path of ["reply", "reply/gzip", "reply/br", "event", "event/gzip"]) {
    const { kind, extraMb } = await measure("memory", path);
    console.log(`${HUGE_MB} MB ${path}: ${kind}, ${extraMb.toFixed(1)} MB of extra memory`);
    passed &&= kind === "response_too_large" && extraMb < MAX_EXTRA_MB;
  }
  server.close();
  process.exitCode = passed ? 0 : 1;
}

const [what, endpoint, bundle] = process.argv.slice(2);
if (what) {
  const transport = await import(bundle);
  console.log(
    JSON.stringify(await (what === "speed" ? measureSpeed : measureMemory)(transport, endpoint)),
  );
} else await compare();
