import fc from "fast-check";
import { expect } from "vitest";
import { clip } from "../../src/text/clip.ts";
import { Secrets } from "../../src/text/secrets.ts";
import { bytesUnder, inOrder, item, test } from "../support/project.ts";

const SECRET = "s3cret-välue-0123456789s";
const secrets = new Secrets({
  MY_TOKEN: SECRET,
  OTHER_KEY: `${SECRET}-longer`,
  PLAIN: "nothing-to-hide-here",
});

test("a stream is masked as its whole text would be, wherever its chunks end", () => {
  const text = fc.string({
    unit: fc.constantFrom(SECRET, "-longer", "s3", "é", "\n", "nothing-to-hide-here"),
  });
  const property = fc.property(text, fc.integer({ min: 1, max: 40 }), (whole, size) => {
    const [bytes, filter, passed] = [Buffer.from(whole), secrets.filter(), []];
    for (let at = 0; at < bytes.length; at += size)
      passed.push(filter.pass(bytes.subarray(at, at + size)));
    expect(Buffer.concat([...passed, filter.flush()]).toString()).toBe(
      whole.replaceAll(`${SECRET}-longer`, "***").replaceAll(SECRET, "***"),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("what a cut leaves of a secret is masked too", () => {
  expect(secrets.mask(clip(`a ${SECRET}${"x".repeat(99)}${SECRET} and so on and on`, 40))).toMatch(
    /^a \*\*\*\n\[….*\]\n\*\*\* and so on and on$/,
  );
});

test("nothing that is stored holds a secret that a check, an agent or a reviewer printed", async ({
  project,
}) => {
  project.env.MY_API_TOKEN = "tok-0123456789abcdef";
  project.create(inOrder(item("a", 'accept: echo "sent $MY_API_TOKEN"; false')), {
    "proctor.toml": '[agents.critic]\ncommand = "echo $MY_API_TOKEN"\n',
  });
  project.agent(
    `echo $MY_API_TOKEN; touch a; report "{\\"output\\":\\"$MY_API_TOKEN\\"}"; test $TRY = 1`,
  );

  const run = (await project.run("--attempts", "2", "--reviewer", "critic")).exits(1);

  expect(project.prompt("a", 2)).toContain("sent ***");
  expect(run.step("a").reason).toContain("its last output was: ***");
  expect(bytesUnder(project.env.PROCTOR_HOME) + run.all).not.toContain(project.env.MY_API_TOKEN);
});
