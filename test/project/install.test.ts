// The manual's own install lines, typed in a copy of this checkout on a machine with no compiler.
// @module-tag slow
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { serve } from "../serve/support.ts";
import { ROOT, test } from "../support/project.ts";

const MANUAL = ["README.md", "docs/using/install.md"]
  .map((page) => fs.readFileSync(path.join(ROOT, page), "utf8"))
  .join("\n");
const exec = promisify(execFile);

function copyCheckout(project) {
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ":!test"];
  const files = execFileSync("git", listing, { cwd: ROOT, encoding: "utf8" }).split("\0");
  for (const file of files.filter((file) => file && fs.existsSync(path.join(ROOT, file))))
    fs.cpSync(path.join(ROOT, file), path.join(project.repo, file));
  project.git("init", "--quiet");
  project.commit({
    "package-lock.json": withAddresses(
      fs.readFileSync(path.join(ROOT, "package-lock.json"), "utf8"),
    ),
  });
}

/**
 * Spares npm reading the whole history of 300 packages to find their tarballs. It puts its own
 * registry's host in.
 */
function withAddresses(lockfile) {
  const lock = JSON.parse(lockfile);
  for (const [folder, entry] of Object.entries(lock.packages).filter(
    ([, { integrity }]) => integrity,
  )) {
    const name = entry.name ?? folder.split("node_modules/").at(-1);
    entry.resolved ??= `https://registry.npmjs.org/${name}/-/${path.basename(name)}-${entry.version}.tgz`;
  }
  return JSON.stringify(lock);
}

/**
 * Returns the prefix that it was installed under. The copy is gone by then, so nothing can lean on
 * it.
 */
async function install(project, line) {
  for (const tool of ["cc", "c++", "gcc", "g++", "clang", "make", "python", "python3"])
    fs.writeFileSync(path.join(project.bin, tool), '#!/bin/sh\ntouch "$NOTES/compiled"; exit 1', {
      mode: 0o755,
    });
  const prefix = path.join(project.dir, "global");
  // npm keeps its cache and its way to the registry, and forgets that it is running this project's
  // tests.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_)|^npm_config_.*prefix/i.test(name),
  );
  const settings = {
    npm_config_prefix: prefix,
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    NOTES: project.notes,
  };
  const env = { ...Object.fromEntries(inherited), ...settings, PATH: project.env.PATH };
  await exec("sh", ["-c", line], { cwd: project.repo, env });
  fs.rmSync(project.repo, { recursive: true });
  fs.mkdirSync(project.repo);
  return prefix;
}

test.for([
  ["a tarball", /npm pack &&[^`]*/],
  ["a git URL", /^npm install .*git\+file.*/m],
])("installed from %s, both demos and the dashboard work", async ([from, line], { project }) => {
  copyCheckout(project);
  // Fetching the build's tools is most of the cost, and the git URL covers that.
  if (from === "a tarball")
    fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(project.repo, "node_modules"));
  const prefix = await install(project, line.exec(MANUAL)[0]);
  project.command = [path.join(prefix, "bin/proctor")];

  expect(project.note("compiled")).toBeNull();
  expect(Number.parseInt((await exec("du", ["-sk", prefix])).stdout, 10) * 1024).toBeLessThan(60e6);
  const notices = fs.readFileSync(
    path.join(prefix, "lib/node_modules/proctor/dist/THIRD-PARTY-NOTICES.txt"),
    "utf8",
  );
  for (const library of ["commander", "zod", "react-dom"])
    expect(notices).toMatch(RegExp(`^${library} \\d`, "m"));
  expect(notices).toContain("TERMS AND CONDITIONS FOR USE");

  const [demo, deals] = await Promise.all([
    project.proctor("demo"),
    project.proctor("deal", "demo"),
  ]);
  expect(demo.exits(0).stdout).toContain("the agent's claim was false");
  expect(deals.exits(0).stdout).toMatch(/agreed/i);
  expect(demo.stderr + deals.stderr).toBe("");

  const { url, headers } = await serve(project);
  const page = await (await fetch(url)).text();
  const assets = [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map(
    ([, asset]) => new URL(asset, url),
  );
  const types = await Promise.all(
    assets.map(async (asset) => (await fetch(asset)).headers.get("content-type")),
  );
  expect(types.map((type) => type.split(";")[0]).sort()).toEqual([
    "image/svg+xml",
    "text/css",
    "text/javascript",
  ]);
  expect((await fetch(`${url}/api/overview`, { headers })).status).toBe(200);
});
