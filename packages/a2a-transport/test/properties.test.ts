import { StreamResponse } from "@a2a-js/sdk";
import fc from "fast-check";
import { expect, test } from "vitest";
import { streamMessage } from "../src/index.ts";
import { SseParser } from "../src/sse.ts";
import { chunk, HELLO, outcome, SSE_TYPE, serve, task, update } from "./peer.ts";

const SETTINGS = { seed: 20, numRuns: 150 };

const unknownField = fc.jsonValue({ maxDepth: 2 });
const middle = fc.oneof(
  fc.string({ unit: "binary" }).map(chunk),
  fc.string({ unit: fc.constantFrom(...'"\\:{}[],') }).map(chunk),
  unknownField.map((later) => ({ ...update("WORKING"), later })),
);
const last = fc.constantFrom("COMPLETED", "FAILED", "REJECTED", "INPUT_REQUIRED", "AUTH_REQUIRED");
const legalStream = fc.record({
  results: fc
    .tuple(fc.array(middle, { maxLength: 4 }), last)
    .map(([some, state]) => [task("WORKING"), ...some, update(state)]),
  eol: fc.constantFrom("\n", "\r", "\r\n"),
  mark: fc.constantFrom("", "\uFEFF"),
  field: fc.constantFrom("data:", "data: "),
  extras: fc.subarray([": é", "event: message", "retry: 5", "id: N", "unknown"]),
  indent: fc.constantFrom(0, 1),
});
const chunkSizes = fc.array(
  fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 200 })),
  {
    minLength: 1,
  },
);

const sourceOf = ({ indent }, result) => JSON.stringify(result, null, indent);

function bytesOf(stream, id) {
  const { results, eol, mark, field, extras } = stream;
  const lines = results.flatMap((result, at) => {
    const data = `{"jsonrpc":"2.0","id":${id},"result":${sourceOf(stream, result)}}`.split("\n");
    // A reader drops one space after the colon.
    const dataLines = data.map((line) => (line.startsWith(" ") ? "data: " : field) + line);
    return [...dataLines, ...extras.map((line) => line.replace("N", at)), ""];
  });
  return Buffer.from(mark + lines.join(eol) + eol);
}

/** One peer for all of a property's runs, each of which says what it is to send. */
async function receiver() {
  let write = (_id) => Buffer.alloc(0);
  const peer = await serve((id) => [200, SSE_TYPE, write(id)]);
  return (bytesFor) => {
    write = bytesFor;
    return outcome(
      streamMessage({ ...peer, maxResponseBytes: 100_000 }, HELLO, { timeoutMs: 30_000 }),
    );
  };
}

test("a legal stream gives its results and their bytes, in any style", async () => {
  const receive = await receiver();
  const property = fc.asyncProperty(legalStream, async (stream) => {
    expect(await receive((id) => bytesOf(stream, id))).toEqual({
      values: stream.results.map((result) =>
        StreamResponse.fromJSON(JSON.parse(JSON.stringify(result))),
      ),
      raw: stream.results.map((result) => sourceOf(stream, result)),
    });
  });
  await fc.assert(property, SETTINGS);
});

// A socket joins chunks as it likes, so exact splits go straight to the parser.
function parse(bytes, sizes, maxBytes) {
  const parser = new SseParser(maxBytes);
  const seen = [];
  try {
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      const piece = bytes.subarray(at, at + sizes[turn % sizes.length]);
      for (const event of parser.feed(piece)) seen.push(event);
      at += piece.length;
    }
    parser.end();
  } catch (error) {
    seen.push(error.kind);
  }
  return seen;
}

test("any split of a legal stream gives the same events, and meets a bound at the same event", () => {
  const property = fc.property(
    legalStream,
    chunkSizes,
    fc.integer({ min: 100, max: 400 }),
    (stream, sizes, bound) => {
      const bytes = bytesOf(stream, 1);
      expect(parse(bytes, sizes, Infinity).map(({ data }) => JSON.parse(data).result)).toEqual(
        JSON.parse(JSON.stringify(stream.results)),
      );
      expect(parse(bytes, sizes, bound)).toEqual(parse(bytes, [bytes.length], bound));
    },
  );
  fc.assert(property, { ...SETTINGS, numRuns: 500 });
});

test("a mutated stream ends in a typed failure or in valid results", async () => {
  const receive = await receiver();
  const inserted = fc.oneof(
    fc.uint8Array({ maxLength: 2 }),
    fc.constantFrom("\n", "\r\r", '"', "\\", "{", "]", "null", '"id":1,', "x"),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 5, 5000), inserted), {
    minLength: 1,
    maxLength: 3,
  });
  const mutate = (bytes, [place, dropped, added]) => {
    const at = place % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + dropped)]);
  };
  const endings = new Set();
  const property = fc.asyncProperty(legalStream, edits, async (stream, changes) => {
    const { values, raw, error } = await receive((id) =>
      changes.reduce(mutate, bytesOf(stream, id)),
    );
    endings.add(error?.kind ?? "valid");
    expect(values).toEqual(raw.map((text) => StreamResponse.fromJSON(JSON.parse(text))));
    if (!error)
      expect(
        values.findLast(({ payload }) => payload.value.status).payload.value.status.state,
      ).toBeGreaterThan(2);
  });
  await fc.assert(property, { ...SETTINGS, numRuns: 400 });
  expect([...endings].sort()).toEqual(["protocol", "valid"]);
});
