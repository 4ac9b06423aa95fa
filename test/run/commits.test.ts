import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { need } from "../support/programs.ts";
import { inOrder, test, WRITE, writes } from "../support/project.ts";

/** Sets the repository up to sign with a new SSH key, and returns the key's file. */
function signWithSsh(context, passphrase) {
  const { project } = context;
  const key = path.join(project.dir, "key");
  const keygen = need(context, "ssh-keygen");
  execFileSync(keygen, ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", key], {
    env: project.env,
  });
  fs.writeFileSync(`${key}.allowed`, `test@example.com ${fs.readFileSync(`${key}.pub`)}`);
  project.git("config", "gpg.format", "ssh");
  project.git("config", "gpg.ssh.program", keygen);
  project.git("config", "gpg.ssh.allowedSignersFile", `${key}.allowed`);
  project.git("config", "user.signingKey", key);
  return key;
}

test("a commit follows the template, in the user's name, and no hook runs", async ({ project }) => {
  project.create(`## Billing\n\n1. Keep {id} and $& as text, ${writes("a")}\n`, {
    "proctor.toml":
      'commit-message = """\nfeat({id}): {title}\n\n{group} in {plan}, try {attempt}\n\nRefs: X-1\n"""\n',
  });
  for (const hook of [
    "pre-commit",
    "commit-msg",
    "post-checkout",
    "post-index-change",
    "reference-transaction",
  ]) {
    fs.writeFileSync(
      path.join(project.repo, ".git/hooks", hook),
      '#!/bin/sh\necho $0 >> "$NOTES/hooks"; exit 1\n',
      {
        mode: 0o755,
      },
    );
  }
  project.agent(`${WRITE}; git add . && git commit -m Mine`);

  (await project.run("--attempts", "1")).exits(0);

  expect(project.note("hooks")).toBeNull();
  const shown = (format) => project.git("log", "-1", `--format=${format}`, "proctor/plan");
  expect(shown("%B")).toMatch(
    /^feat\(a\): Keep \{id\} and \$& as text, Build a\n\nBilling in plan\.md, try 1\n/,
  );
  expect(shown("%(trailers:key=Refs,key=Proctor-Step)")).toBe("Refs: X-1\nProctor-Step: a");
  expect(shown("%an <%ae> %cn")).toBe("Test <test@example.com> Test");
});

test("a key that wants a passphrase is found before any agent starts", { tags: "slow" }, async ({
  project,
  skip,
}) => {
  project.create(inOrder(writes("a")));
  signWithSsh({ project, skip }, "a passphrase");
  Object.assign(project.env, {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "commit.gpgSign",
    GIT_CONFIG_VALUE_0: "true",
  });
  project.agent(WRITE);

  expect((await project.run()).exits(2).stderr).toMatch(
    /could not be signed.*passphrase.*unlock your key/,
  );
  expect(project.starts()).toEqual([]);
});

test("landings are signed, and work whose signing failed lands later with no new attempt", {
  tags: "slow",
}, async ({ project, skip }) => {
  project.create(inOrder(writes("a")));
  const key = signWithSsh({ project, skip }, "");
  project.git("config", "commit.gpgSign", "true");
  project.agent(`${WRITE}; mv ${key} ${key}.away`);

  const failed = (await project.run()).exits(1).json;
  expect(failed).toMatchObject({
    tip: project.base,
    reason: expect.stringContaining("could not be signed"),
  });

  fs.renameSync(`${key}.away`, key);
  project.git("gc", "--quiet", "--prune=now");
  (await project.run()).exits(0);
  expect(project.starts()).toEqual(["a"]);
  expect(project.git("log", "-1", "--format=%G?", "proctor/plan")).toBe("G");
});
