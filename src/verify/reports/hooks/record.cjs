// Writes one run of a runner, in the format that ../records.ts describes.
const fs = require("node:fs");
const path = require("node:path");

const MAX_MESSAGE = 4000;

exports.startRecord = (runner) => {
  const file = fs.openSync(
    path.join(__dirname, "../records", `${Date.now()}-${process.pid}.jsonl`),
    "a",
  );
  const write = (event) => fs.writeSync(file, `${JSON.stringify(event)}\n`);
  write({ runner });
  return {
    write,
    test: (file, names, status, message = "") =>
      write({ name: names.join(" > "), file, status, message: message.slice(0, MAX_MESSAGE) }),
  };
};

/** The test files, and the Go tests, that an experiment is narrowed to. Empty lists mean all. */
exports.only = fs.existsSync(path.join(__dirname, "only.json"))
  ? JSON.parse(fs.readFileSync(path.join(__dirname, "only.json"), "utf8"))
  : { files: [], goTests: [] };

/** Takes the hooks out of the environment, so that runners which tests start are not recorded. */
exports.hideHooks = () => {
  for (const name of ["PATH", "PYTHONPATH", "NODE_OPTIONS"]) {
    const value = process.env[name];
    if (!value?.includes(__dirname)) continue;
    const isOthers = (folder) => !folder.startsWith(__dirname);
    const rest =
      name === "NODE_OPTIONS"
        ? value.replace(`--require "${__dirname}/node.cjs"`, "").trim()
        : value.split(":").filter(isOthers).join(":");
    if (rest) process.env[name] = rest;
    else delete process.env[name];
  }
};
