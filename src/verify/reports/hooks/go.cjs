// Plain `go test` names only failures. So it runs with -json, and its events are shown as plain
// output.

/** Flags with which `go test` runs no tests, or prints something that -json would alter. */
const NO_TESTS = /^--?(test\.)?(c|n|h|help|list|bench|fuzz)(=|$)/;
const TAKES_VALUE =
  /^--?(run|skip|count|cpu|parallel|timeout|shuffle|tags|p|o|C|exec|vet|mod|modfile|overlay|pgo|outputdir|toolexec|covermode|coverpkg|\w+flags|\w+profile)$/;
const FRAME = /^\s*(=== (RUN|PAUSE|CONT|NAME|ATTR)|--- (PASS|SKIP):) /;
/** Matches a line from `t.Log` or `t.Error`, as opposed to one that a test printed directly. */
const LOGGED = /^ {4}(\S+\.go:\d+: | {4})/;

module.exports = (args, print) => {
  const at = args[0] === "-C" ? 2 : args[0].startsWith("-C=") ? 1 : 0;
  const own = args.slice(at + 1, args.includes("-args") ? args.indexOf("-args") : undefined);
  const flags = [...(process.env.GOFLAGS ?? "").split(" "), ...own];
  if (args[at] !== "test" || flags.some((flag) => NO_TESTS.test(flag))) return null;

  const has = (name) =>
    flags.some((flag) => new RegExp(`^--?(test\\.)?${name}(=true)?$`).test(flag));
  const isComplete = (passed) => passed || !has("failfast");
  if (has("v") || has("json")) return { args, show: print, end: isComplete };

  const namesPackages = own.some(
    (arg, index) => !arg.startsWith("-") && !TAKES_VALUE.test(own[index - 1] ?? ""),
  );
  const plain = plainOutput(namesPackages, print);
  return {
    args: [...args.slice(0, at + 1), "-json", ...args.slice(at + 1)],
    show: plain.show,
    end(passed) {
      plain.flush();
      // With -json, go leaves out this last line.
      if (!passed && namesPackages && plain.hasFailed()) print(1, "FAIL\n");
      return isComplete(passed);
    },
  };
};

function plainOutput(namesPackages, print) {
  const packages = new Map();
  let failed = false;

  function take(each, { Action, Test, Output }) {
    const test = each.tests.get(Test);
    if (Action === "run") each.tests.set(Test, { heading: "", lines: [] });
    else if (Action === "output") {
      if (FRAME.test(Output)) return;
      if (test && Output.trimStart().startsWith(`--- FAIL: ${Test} `))
        test.heading = Output.trimStart();
      else if (test && LOGGED.test(Output)) test.lines.push(Output);
      else {
        // A panic follows the report of the tests that it ended.
        for (const name of [...each.tests.keys()].reverse())
          if (each.tests.get(name).heading) close(each, name);
        each.lines.push(Output);
      }
    } else if (test && /^(pass|fail|skip)$/.test(Action)) close(each, Test);
    else if (!Test && /^(pass|fail|skip)$/.test(Action)) each.verdict = Action;
  }

  /** A failed test's report goes under its parent's, or else into the package's output. */
  function close(each, name) {
    const { heading, lines } = each.tests.get(name);
    each.tests.delete(name);
    if (!heading) return;
    const parent = [...each.tests.keys()].findLast((other) => name.startsWith(`${other}/`));
    const into = parent ? each.tests.get(parent).lines : each.lines;
    for (const line of [heading, ...lines]) into.push(parent ? `    ${line}` : line);
  }

  function flush(all = true) {
    for (const [name, { verdict, lines }] of packages) {
      if (!verdict && !all) return;
      failed ||= verdict === "fail";
      print(1, (namesPackages && verdict === "pass" ? lines.slice(-1) : lines).join(""));
      packages.delete(name);
    }
  }

  function show(stream, line) {
    const event = stream === 1 && eventIn(line);
    if (!event) return print(stream, line);
    if (event.Action === "build-output") return print(2, event.Output);
    if (!event.Package) return;
    if (!packages.has(event.Package)) packages.set(event.Package, { lines: [], tests: new Map() });
    take(packages.get(event.Package), event);
    flush(false);
  }
  return { show, flush, hasFailed: () => failed };
}

function eventIn(line) {
  try {
    return line.startsWith('{"') && JSON.parse(line);
  } catch {
    return null; // Not valid JSON, so not one of go's events.
  }
}
