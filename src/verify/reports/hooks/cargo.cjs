// `cargo test` stops at the first test binary that fails, and with -q it names no test. So the hook
// adds --no-fail-fast and removes -q, then hides the extra output from the caller.

const isQuiet = (arg) => arg === "-q" || arg === "--quiet";
const TAKES_VALUE = /^(--color|--config|-Z|-C)$/;
const PROGRESS =
  /^(?=.{12} ) +(Compiling|Finished|Running|Doc-tests|Download(ing|ed)|Updating|Locking|Adding|Blocking) |^warning: `.*` \(.*\) generated \d+ warning/;
const DOTS_PER_LINE = 87;

module.exports = (args, print) => {
  const at = args.findIndex(
    (arg, index) => !/^[-+]/.test(arg) && !TAKES_VALUE.test(args[index - 1] ?? ""),
  );
  if (!/^(test|t)$/.test(args[at]) || args.some((arg) => /^(--no-run|--list|--help|-h)$/.test(arg)))
    return null;

  const failsFast = !args.includes("--no-fail-fast");
  const hidesProgress = args
    .slice(0, args.includes("--") ? args.indexOf("--") : undefined)
    .some(isQuiet);
  const shorten = args.some(isQuiet) ? dots() : (line) => line;
  const muted = new Set();
  let [hasFailure, isProgramOver, isExplaining] = [false, false, false];
  const added = failsFast ? ["--no-fail-fast"] : [];
  return {
    args: [...args.slice(0, at + 1), ...added, ...args.slice(at + 1)].filter(
      (arg) => !isQuiet(arg),
    ),
    show(stream, line) {
      const text = require("node:util").stripVTControlCharacters(line);
      const isLast = /^error: (doc)?test failed, to rerun/.test(text);
      // Without --no-fail-fast, cargo would print only a blank line and its error after this point.
      if (isProgramOver && stream === 1 && !isLast) {
        if (text === "\n" && !muted.has(1)) print(1, line);
        return muted.add(1);
      }
      // If a test binary crashed or did not start, cargo follows its error with the cause.
      if (isExplaining && stream === 2) {
        if (text === "Caused by:\n") return print(2, `\n${line}`);
        if (/^ {2}\S/.test(text)) return print(2, line);
        isExplaining = text === "\n";
      }
      if (muted.has(2) && (stream === 2 || isLast)) return;
      if (!(hidesProgress && PROGRESS.test(text)))
        print(stream, stream === 1 ? shorten(line, text) : line);
      if (text.startsWith("test result: FAILED")) [hasFailure, isProgramOver] = [true, failsFast];
      if (isLast && failsFast) {
        muted.add(2);
        isExplaining = true;
      }
    },
    // A failed run with no failed test is incomplete: it did not compile, or a binary crashed.
    end: (passed) => passed || hasFailure,
  };
};

/** Turns the lines of Rust's test harness into those that it prints with -q. */
function dots() {
  let [total, done, column] = [0, 0, 0];
  const endLine = () => {
    column = 0;
    return ` ${done}/${total}\n`;
  };
  return (line, text) => {
    const size = /^running (\d+) tests?$/m.exec(text)?.[1];
    if (size) [total, done, column] = [Number(size), 0, 0];
    const [, name, word] =
      (done < total && /^test (.+?) \.\.\. (ok|FAILED|ignored)/.exec(text)) || [];
    if (!name) return line;
    const before = word === "FAILED" && column > 0 ? endLine() : "";
    done++;
    if (word === "FAILED") return `${before}${name.replace(/ - should panic$/, "")} --- FAILED\n`;
    return `${word === "ok" ? "." : "i"}${++column === DOTS_PER_LINE ? endLine() : ""}`;
  };
}
