import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRemote } from "../../src/forge/address.ts";

test.for([
  ["https://codeberg.org/team/app.git", "https://codeberg.org"],
  ["https://me:secret@example.com:8443/code/git/team/app/", "https://example.com:8443/code/git"],
  ["http://[::1]:3000/team/app", "http://[::1]:3000"],
  ["git@example.com:team/app.git", "https://example.com"],
  ["example.com:/team/app", "https://example.com"],
  ["ssh://git@example.com:2222/team/app.git", "https://example.com"],
])("%s is on %s", ([url, server]) => {
  expect(parseRemote(url)).toMatchObject({ server, repository: "team/app" });
});

test.for(["", "/srv/team/app.git", "../team/app", "file:///team/app", "https://example.com/app"])(
  "%j names no repository on a server",
  (url) => expect(parseRemote(url)).toBeNull(),
);

test("a name that is accepted is safe in a request's path", () => {
  const start = fc.constantFrom("https://h/", "git@h:", "ssh://h/", "");
  const part = fc.oneof(fc.string(), fc.constantFrom("a", "..", "...git", "a?b", "%2e%2e"));
  fc.assert(
    fc.property(start, fc.array(part, { maxLength: 4 }), (first, parts) => {
      const name = parseRemote(first + parts.join("/"))?.repository;
      if (name) expect(new URL(`https://h/${name}`).pathname).toBe(`/${name}`);
    }),
    { seed: 1, numRuns: 500 },
  );
});
