import { Part } from "@a2a-js/sdk";
import fc from "fast-check";
import { expect, test } from "vitest";
import { reportIn } from "../../src/agents/a2a/format.ts";
import { Session } from "../../src/agents/cli/session.ts";
import { parseReport, reportInMessage, reportOf } from "../../src/agents/report.ts";
import { fenced } from "./job.ts";

const TEXT_KEYS = ["ran", "output", "diff", "no_change", "question", "blocked", "test_change"];
const KEYS = [...TEXT_KEYS, "exit_code", "files_changed", "cost_usd"];
const UNREADABLE = { unreadable: expect.any(String) };
const SEEDED = { seed: 6, numRuns: 200 };

test("a wrong-typed, null, blank or unknown field is dropped, and the others kept", () => {
  const claimed = {
    ran: "make",
    exit_code: "0",
    question: null,
    blocked: " \n",
    files_changed: ["a", 1],
    cost_usd: -1,
    x: 1,
  };
  expect(parseReport(JSON.stringify(claimed))).toEqual({ ran: "make", files_changed: ["a"] });
});

test.for(["", "null", "[]", '"done"', "7", '{"question": "cut off', "{} {}"])(
  "%j is unreadable",
  (json) => {
    expect(parseReport(json)).toEqual(UNREADABLE);
  },
);

test.for([true, ["a stub"], { why: "a stub" }])(
  "an objection given as %j still objects",
  (value) => {
    expect(reportOf({ blocked: value })).toEqual({ blocked: expect.stringMatching(/true|a stub/) });
    expect(reportOf({ question: value })).toEqual({
      question: expect.stringMatching(/true|a stub/),
    });
  },
);

test.for([[false], [null], [0], [1], [[]], [{}]])(
  "`blocked` given as %j is neither an objection nor consent",
  ([blocked]) => {
    expect(reportOf({ blocked })).toEqual(UNREADABLE);
  },
);

test("a report is as unreadable after a worker has passed it on", () => {
  const report = parseReport("{");
  expect(parseReport(JSON.stringify(report))).toEqual(report);
});

test.for([
  '```proctor-report\n{"blocked": "it says "42""}\n```',
  "```proctor-report\nblocked: no\n```",
  '```proctor-report {"blocked": "no"}```',
])("the message %j is unreadable", (message) => {
  expect(reportInMessage(message)).toEqual(UNREADABLE);
});

test("an objection that a tool call follows is not forgotten, unless a later report replaces it", () => {
  const session = new Session({ emit() {} });
  session.said(fenced({ blocked: "A stub." }));
  session.calledTool("TodoWrite", {});
  session.said("Done.");
  expect(session.report).toEqual({ unreadable: expect.stringContaining("A stub.") });
  session.said(fenced({}));
  expect(session.report).toEqual({});
});

test("a remote agent's objection outlasts other data, and a report that is only a link is unreadable", () => {
  const answer = (...parts) => ({
    statusParts: [],
    artifacts: [{ name: "report", parts: parts.map(Part.fromJSON) }],
  });
  expect(reportIn(answer({ data: { blocked: "no" } }, { data: { seconds: 3 } }), String)).toEqual({
    blocked: "no",
  });
  expect(reportIn(answer({ url: "http://127.0.0.1/report.json" }), String)).toEqual(UNREADABLE);
});

test("every field is bounded", () => {
  const long = "x".repeat(100_000);
  const claimed = {
    ...Object.fromEntries(TEXT_KEYS.map((key) => [key, long])),
    files_changed: Array(999).fill(long.slice(-999)),
  };
  const report = parseReport(JSON.stringify(claimed));
  expect(Object.keys(report).sort()).toEqual(Object.keys(claimed).sort());
  expect(JSON.stringify(report).length).toBeLessThan(120_000);
  expect(parseReport('{"cost_usd": 1e999, "exit_code": 1e999}')).toEqual({});
});

test("no field's value affects another field", () => {
  const property = fc.property(
    fc.dictionary(fc.constantFrom(...KEYS), fc.jsonValue()),
    (claimed) => {
      const oneByOne = Object.entries(claimed).map(([key, value]) =>
        parseReport(JSON.stringify({ [key]: value })),
      );
      expect(parseReport(JSON.stringify(claimed))).toEqual(Object.assign({}, ...oneByOne));
    },
  );
  fc.assert(property, SEEDED);
});

test("the last block of a message is found, whatever fences surround it or are quoted in it", () => {
  const awkward = fc.string({
    unit: fc.constantFrom("```", "proctor-report", "\n", "\r\n", "{", "}", '"', " ", "a"),
  });
  const property = fc.property(awkward, awkward, (before, question) => {
    const report = { question: `?${question}?` };
    expect(
      reportInMessage(`${before}\n${fenced(report)}\nSee {this}:\n\`\`\`\n{}\n\`\`\``),
    ).toEqual(report);
  });
  fc.assert(property, SEEDED);
});

test.for([
  ["indented, with CRLF", '  ```proctor-report \r\n  {\r\n  "blocked": "no"\r\n  }\r\n  ```\r\n'],
  ["with a longer fence", '````proctor-report\n{"blocked": "no"}\n````'],
  ["closed on the same line", '```proctor-report\n{"blocked": "no"}```'],
  ["never closed", '```proctor-report\n{"blocked": "no"}'],
])("a block is read when it is %s", ([, message]) => {
  expect(reportInMessage(message)).toEqual({ blocked: "no" });
});

test("JSON in any other block is not a report, and not silence either", () => {
  expect(reportInMessage("Nothing is blocked: all is well.")).toEqual({});
  expect(reportInMessage('Use `proctor-report`:\n```json\n{"blocked": "no"}\n```')).toEqual(
    UNREADABLE,
  );
});

test("silence after a line that was too long to read is not taken for having no report", () => {
  const session = new Session({ emit() {} });
  session.missedLine();
  expect(session.report).toEqual(UNREADABLE);
  session.said(fenced({}));
  expect(session.report).toEqual({});
});
