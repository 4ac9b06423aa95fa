// Runs `go test` or `cargo test` so that it names every test, and records what it prints.
// The caller is shown what the command would have printed as it was typed.
// Usage: relay.cjs NODE_OPTIONS go|cargo ARGUMENTS...
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { StringDecoder } = require("node:string_decoder");
const { hideHooks, only, startRecord } = require("./record.cjs");

const [STDOUT, STDERR] = [1, 2];

function print(stream, text) {
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    try {
      rest = rest.subarray(fs.writeSync(stream, rest));
    } catch (error) {
      if (error.code === "EPIPE") return; // As after `| head`. The results are still wanted.
      if (error.code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}

function eachLine(stream, listener) {
  const decoder = new StringDecoder("utf8");
  let rest = "";
  stream?.on("data", (chunk) => {
    const lines = decoder.write(chunk).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) listener(`${line}\n`);
  });
  stream?.on("end", () => rest && listener(rest));
}

/** Whether both streams go to one place, as after `2>&1`. One pipe then keeps their order. */
function isMerged() {
  const [out, err] = [fs.fstatSync(STDOUT), fs.fstatSync(STDERR)];
  return out.ino === err.ino && out.dev === err.dev;
}

const [nodeOptions, name, ...args] = process.argv.slice(2);
if (nodeOptions) process.env.NODE_OPTIONS = nodeOptions;
else delete process.env.NODE_OPTIONS;

const run = (name === "go" ? require("./go.cjs") : require("./cargo.cjs"))(args, print);
let child;
let record;
if (run) {
  hideHooks();
  record = startRecord(name);
  // A `-run` of the check's own comes later among the arguments, and so wins.
  if (name === "go" && only.goTests.length > 0)
    run.args.splice(run.args.indexOf("test") + 1, 0, `-run=^(${only.goTests.join("|")})$`);
  const script = `exec "$@"${isMerged() ? " 2>&1" : ""}`;
  child = spawn("/bin/sh", ["-c", script, "sh", name, ...run.args], {
    stdio: ["inherit", "pipe", "pipe"],
  });
  eachLine(child.stdout, (line) => {
    record.write({ printed: line });
    run.show(STDOUT, line);
  });
  eachLine(child.stderr, (line) => run.show(STDERR, line));
} else child = spawn(name, args, { stdio: "inherit" });

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("close", (code, signal) => {
  record?.write({ complete: run.end(code === 0) && !signal });
  process.exitCode = code ?? 128 + require("node:os").constants.signals[signal];
});
