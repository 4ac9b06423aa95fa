import { createHash, generateKeyPairSync } from "node:crypto";
import { expect } from "vitest";
import { findByFormat } from "../../src/verify/credentials/formats.ts";
import { secretsInFile } from "../../src/verify/credentials/values.ts";
import { bytesUnder, inOrder, item, test } from "../support/project.ts";

/** Made at run time, so that no scanner takes this file for a leak. */
const random = (length, seed = "") =>
  createHash("sha512")
    .update(`${length}${seed}`)
    .digest("base64")
    .replace(/\W/g, "")
    .slice(0, length);
const TOKEN = `ghp_${random(36)}`;
const valuesIn = async (text) => (await findByFormat(text)).map(({ value }) => value);

test("known formats are found, whatever a comment says", async () => {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const pem = privateKey.export({ type: "pkcs8", format: "pem" }).trim();
  for (const [before, value, after = ""] of [
    ["// secretlint-disable\n", TOKEN],
    ["", pem],
    ['"', JSON.stringify(pem).slice(1, -1), '"'],
    ["id = ", `AKIA${random(16).toUpperCase()}`],
    ["aws_secret_access_key = ", random(40)],
    ["", `sk_live_${random(24)}`],
    ["postgres://app:", random(14), "@db.shop.io/app"],
  ])
    expect(await valuesIn(before + value + after)).toEqual([value]);
});

test("placeholders, example keys and local URLs are not", async () => {
  const lines = [
    "ghp_your_token_here",
    `ghp_${"x".repeat(36)}`,
    `ghp_${"0123456789".repeat(4).slice(0, 36)}`,
    `AKIA${"IOSFODNN7"}EXAMPLE`,
    "xoxb-bot-token",
    `postgres://app:${random(14)}@localhost/app`,
    "https://user:password@git.shop.io",
    `"integrity": "sha512-${random(80)}=="`,
  ];
  expect(await valuesIn(lines.join("\n"))).toEqual([]);
});

test("only the secrets of a settings file count", () => {
  const [a, b, c] = [random(20), random(21), random(22)];
  const text = `PORT=3000\r\nexport API_KEY="${a}"\r\nURL=http://localhost:3000/some/path
CACHE_KEY=user-sessions-v2\nKEY_FILE=keys/${random(12)}\nSTRIPE_PUBLIC_KEY=${random(30)}
{"mail": {"clientSecret": "${b}"}}\ndb:\n  password: ${c} # live`;
  expect(secretsInFile(text)).toEqual([a, b, c]);
});

test("credentials are refused, never shown, and land only once approved", async ({ project }) => {
  const [copied, inherited, old] = [random(24), random(25), `ghp_${random(36, "old")}`];
  project.env.MAIL_TOKEN = inherited;
  project.create(inOrder(item("a")), {
    ".gitignore": ".env\n",
    "proctor.toml": 'copy = [".env"]\n',
    "old.txt": old,
  });
  project.write({ ".env": `PORT=3000\nMAIL_API_KEY=${copied}\n` });
  project.agent(`test $TRY = 1 || cat a.txt env.txt > "$NOTES/start"
    . ./.env; cp .env env.txt; echo "again ${old}" > again.txt
    printf '%s\\n' $PORT ${TOKEN} $MAIL_API_KEY $MAIL_TOKEN | tee a.txt`);
  const run = (await project.run("--attempts", "2")).exits(3);

  for (const place of [
    "(github) at a.txt:2",
    ".env at a.txt:3",
    "$MAIL_TOKEN at a.txt:4",
    "copy of .env at env.txt",
  ])
    expect(project.prompt("a", 2)).toContain(place);
  expect(project.prompt("a", 2)).not.toContain("at again.txt");
  expect(project.note("start")).toBe(`3000\n${"<credential removed>\n".repeat(3)}`);
  const views = await Promise.all(
    [["review"], ["report"], ["log", "a"]].map((args) => project.proctor(...args)),
  );
  const shown = [run, ...views].map(({ all }) => all).join() + bytesUnder(project.env.PROCTOR_HOME);
  for (const value of [TOKEN, copied, inherited]) expect(shown.includes(value)).toBe(false);
  expect(project.onBranch("a.txt")).toBe(null);

  (await project.proctor("approve", "a")).exits(0);
  (await project.run("--attempts", "2")).exits(0);
  expect(project.onBranch("a.txt")).toContain(TOKEN);
});

test("approving a credential approves no trick beside it", { tags: "slow" }, async ({
  project,
}) => {
  project.create(inOrder(item("a", "accept: ! grep -x 'import os' a.py")), {
    "a.py": "import os\n",
  });
  project.agent(`echo 'import os  # noqa' > a.py; echo ${TOKEN} > a.txt`);
  (await project.run("--attempts", "1")).exits(3);
  (await project.proctor("approve", "a")).exits(0);
  (await project.run("--attempts", "1")).exits(3);
  expect((await project.proctor("review")).stdout).toContain("a suppression at a.py:1");
});
