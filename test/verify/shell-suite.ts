// A project whose tests are lines of shell. The code is `src/NAME`, and `test/NAME.test.sh` says
// what it must hold.

export const SUITE = "sh test/run.sh";

const REPORTERS = {
  plain:
    "begin() { :; }; passed() { :; }; failed() { echo wrong: $1; }; skipped() { :; }; finish() { :; }",
  tap: `begin() { echo "TAP version 13"; }
passed() { echo "ok $n - $1"; }
failed() { echo "not ok $n - $1"; }
skipped() { echo "ok $n - $1 # SKIP"; }
finish() { echo "1..$n"; }`,
  junit: `begin() { echo '<testsuite name="all">'; }
passed() { echo "<testcase name='$1'/>"; }
failed() { echo "<testcase name='$1'><failure/></testcase>"; }
skipped() { echo "<testcase name='$1'><skipped/></testcase>"; }
finish() { echo "</testsuite>"; }`,
};

/** A test passes by exiting 0, and is skipped by exiting 77. */
export const runner = (reporter = "plain") => ({
  "test/run.sh": `${REPORTERS[reporter]}
n=0 status=0
begin
for file in test/*.test.sh; do
  n=$((n + 1)) name=\${file#test/}
  sh "$file"
  case $? in 0) passed "\${name%%.*}";; 77) skipped "\${name%%.*}";; *) failed "\${name%%.*}"; status=1;; esac
done
finish
exit $status
`,
});

export const passing = (...names) => modules(names, "good");
export const failing = (...names) => modules(names, "bad");

function modules(names, code) {
  return Object.fromEntries(
    names.flatMap((name) => [
      [`src/${name}`, `${code}\n`],
      [`test/${name}.test.sh`, `grep -q good src/${name}\n`],
    ]),
  );
}

/** The directive that makes one test a step's own check. */
export const accepts = (name) => `accept: sh test/${name}.test.sh`;

/**
 * Scripts the agent by step id, or by `ID-TRY`. It has `code NAME TEXT`, `wants NAME TEXT` and
 * `loosen NAME`.
 */
export function script(project, moves) {
  project.agent(`code() { echo "$2" > "src/$1"; }
wants() { echo "grep -q $2 src/$1" > "test/$1.test.sh"; }
loosen() { wants "$1" .; }
case $STEP-$TRY in
${Object.entries(moves)
  .map(([step, move]) => `${/-\d$/.test(step) ? step : `${step}-*`}) ${move}\n;;`)
  .join("\n")}
esac`);
}

export const column = (run, key) => run.json.steps.map((step) => step[key]);

export async function reviewItems(project) {
  return (await project.proctor("review", "--json")).exits(0).json.items;
}
