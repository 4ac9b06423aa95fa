// Records the results of node --test, jest and vitest. Every Node process of a check loads this.
// It listens inside the runner, since a reporter of its own would displace the user's.
const fs = require("node:fs");
const path = require("node:path");

const FOREIGN_FRAME = /^\s+at .*(node_modules|node:|<anonymous>\)$)/;

/** An error's text, with the first few stack frames that lie in the project. */
function brief(text) {
  const lines = String(text)
    .split("\n")
    .filter((line) => !FOREIGN_FRAME.test(line));
  let frames = 0;
  return lines.filter((line) => !/^\s+at /.test(line) || ++frames <= 3).join("\n");
}

function describeError(error) {
  const { message = String(error), stack = "" } = error ?? {};
  return brief(String(stack).includes(message) ? stack : `${message}\n${stack}`);
}

/**
 * Records `node --test` by watching the stream that feeds its reporters, which emits an event such
 * as `test:pass` for each result.
 */
function hookNodeTest({ startRecord }) {
  const { Readable } = require("node:stream");
  const { emit } = Readable.prototype;
  let record;
  let file;
  /** Subtest results by depth. Node reports them before their parent's result. */
  const waiting = [];

  const write = ({ data, status, children }, parents, isSkipped) => {
    const own = [...parents, data.name];
    const skipped = isSkipped || status === "skipped";
    const hasFailure = children.map((child) => write(child, own, skipped)).includes(true);
    const failed = status === "failed" && !skipped;
    const isTest = children.length === 0 && data.details?.type !== "suite";
    // A parent counts only if it failed for a reason of its own, such as a hook.
    if (isTest || (failed && !hasFailure)) {
      const { error } = data.details ?? {};
      record.test(
        file,
        own,
        skipped ? "skipped" : status,
        failed ? describeError(error?.cause ?? error) : "",
      );
    }
    return failed || hasFailure;
  };
  const stderr = new Map();
  /** The tests that began and have no result, as when one calls `process.exit(0)`. */
  const running = new Set();
  let hasFailed = false;
  const listen = (type, data) => {
    record ??= startRecord("node");
    if (type === "test:stderr") {
      const key = path.resolve(data.file);
      stderr.set(key, `${stderr.get(key) ?? ""}${data.message}`.slice(-4000));
    }
    if (type === "test:plan" && data.nesting === 0 && !data.file)
      record.write({ complete: hasFailed || running.size === 0 });
    const id = `${data.file} ${data.line} ${data.name}`;
    if (type === "test:dequeue" && path.resolve(data.name) !== data.file) running.add(id);
    if (type !== "test:pass" && type !== "test:fail") return;
    running.delete(id);
    hasFailed ||= type === "test:fail" && !data.todo;
    const status = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
    const result = { data, status, children: waiting.splice(data.nesting + 1).flat() };
    if (data.nesting > 0) {
      waiting[data.nesting] ??= [];
      return waiting[data.nesting].push(result);
    }
    file = data.file?.startsWith("file:")
      ? require("node:url").fileURLToPath(data.file)
      : data.file;
    // A file is reported as a test if it crashed, or if no test ran in it.
    if (path.resolve(data.name) !== file) write(result, [], false);
    else if (status === "failed") record.test(file, [], status, brief(stderr.get(file) ?? ""));
  };
  Readable.prototype.emit = function (type, ...args) {
    if (typeof type === "string" && type.startsWith("test:")) listen(type, args[0]);
    return emit.call(this, type, ...args);
  };
}

/**
 * `node --test` starts a process for each test file. For a file that is not wanted, start `true`.
 */
function narrowNodeTest(files) {
  const { prototype } = require("node:child_process").ChildProcess;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const script = path.resolve(options.args.at(-1));
    const isOtherTest =
      options.envPairs?.some((pair) => pair.startsWith("NODE_TEST_CONTEXT=")) &&
      fs.existsSync(script) &&
      !files.includes(fs.realpathSync(script));
    const nothing = { ...options, file: "/bin/sh", args: ["sh", "-c", "true"] };
    return spawn.call(this, isOtherTest ? nothing : options);
  };
}

function hookJest({ startRecord, hideHooks, only }) {
  const Module = require("node:module");
  const load = Module._load;
  let record;

  const replacements = {
    "@jest/core": (core) => ({
      ...core,
      async runCLI(...args) {
        hideHooks();
        record = startRecord("jest");
        if (only.files.length > 0)
          args[0] = { ...args[0], _: only.files, runTestsByPath: true, passWithNoTests: true };
        const outcome = await core.runCLI(...args);
        const { wasInterrupted, testResults, numTotalTestSuites } = outcome.results;
        record.write({ complete: !wasInterrupted && testResults.length >= numTotalTestSuites });
        return outcome;
      },
    }),
    // Jest adds each file's results as they come. With --bail, it exits before `runCLI` resolves.
    "@jest/test-result": (helpers) => ({
      ...helpers,
      addResult(all, result) {
        const { testFilePath: file, testExecError, failureMessage, testResults } = result;
        if (testExecError)
          record?.test(file, [], "failed", brief(failureMessage ?? testExecError.message));
        for (const { ancestorTitles, title, status, failureMessages } of testResults) {
          const known = status === "passed" || status === "failed" ? status : "skipped";
          record?.test(file, [...ancestorTitles, title], known, brief(failureMessages?.[0] ?? ""));
        }
        return helpers.addResult(all, result);
      },
    }),
  };
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    return Object.hasOwn(replacements, request) ? replacements[request](loaded) : loaded;
  };
}

/**
 * Records Vitest by wrapping `Vitest.report`, through which it calls every reporter. Only its
 * bundled chunks export that class.
 */
async function hookVitest({ startRecord, hideHooks, only }, script) {
  const chunks = path.join(path.dirname(script), "dist/chunks");
  const { pathToFileURL } = require("node:url");
  const files = fs.readdirSync(chunks).filter((name) => name.startsWith("cli-api."));
  const modules = await Promise.all(
    files.map((name) => import(pathToFileURL(path.join(chunks, name)))),
  );
  const { prototype } = modules.flatMap(Object.values).find((value) => value?.name === "Vitest");
  const { report, start } = prototype;
  if (only.files.length > 0) {
    prototype.start = function () {
      this.config.passWithNoTests = true;
      return start.call(this, only.files);
    };
  }
  let record;
  let complete = true;

  const write = (task, file, names) => {
    const { state, errors = [] } = task.result ?? {};
    const message = errors
      .slice(0, 1)
      .map((error) => [describeError(error), error.diff].filter(Boolean).join("\n"));
    for (const child of task.tasks ?? []) write(child, file, [...names, child.name]);
    if (task.tasks && errors.length === 0) return;
    const isSkipped = [task.mode, state].some((word) => word === "skip" || word === "todo");
    if (state === "fail") record.test(file, names, "failed", message[0]);
    else if (state === "pass" || isSkipped)
      record.test(file, names, isSkipped || task.fails ? "skipped" : "passed");
    else complete = false;
  };
  prototype.report = function (event, ...args) {
    if (event === "onInit") record = startRecord("vitest");
    if (record && (event === "onTestRunEnd" || event === "onFinished")) {
      const files = this.state.getFiles().sort((a, b) => (a.id < b.id ? -1 : 1));
      for (const file of files)
        write(file, file.filepath, file.projectName ? [`[${file.projectName}]`] : []);
      const hasEnded = ({ result, mode }) => /pass|fail|skip|todo/.test(`${result?.state} ${mode}`);
      record.write({
        complete:
          complete && files.every(hasEnded) && args[2] !== "interrupted" && !this.isCancelling,
      });
      record = undefined;
    }
    return report.call(this, event, ...args);
  };
  hideHooks();
}

function main() {
  // The `node` wrapper took itself off PATH to start this process. Put it back, since a script may
  // yet run `NODE_OPTIONS=… jest`, which would drop this hook.
  const wrapper = path.join(__dirname, "node");
  const { PATH } = process.env;
  if (PATH && !PATH.split(":").includes(wrapper)) process.env.PATH = `${wrapper}:${PATH}`;

  const script = process.argv[1] ?? "";
  if (process.execArgv.includes("--test")) {
    const recorder = require("./record.cjs");
    recorder.hideHooks();
    hookNodeTest(recorder);
    if (recorder.only.files.length > 0) narrowNodeTest(recorder.only.files);
  } else if (/\/vitest(\.mjs)?$/.test(script)) {
    // A Vitest version with another file layout runs as usual, and is judged by its exit status.
    hookVitest(require("./record.cjs"), fs.realpathSync(script)).catch(() => {});
  } else if (/\/(jest(\.js)?|craco|test(\.js)?)$/.test(script)) hookJest(require("./record.cjs"));
}

// Skip worker threads, which have their parent's arguments and would hook the runner twice.
if (require("node:worker_threads").isMainThread) main();
