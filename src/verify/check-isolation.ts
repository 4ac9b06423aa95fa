// Finds out whether a check tests the commit that it is given, or reads the user's checkout. To
// spoil a source file is to replace it with a syntax error. A sound check fails when the commit's
// source is spoiled, and does not notice when the checkout's source appears spoiled.
import { setTimeout as delay } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { UserError } from "../errors.ts";
import { Memo } from "../git/memo.ts";
import type { Repository } from "../git/repository.ts";
import { treeWith } from "../git/trees.ts";
import type { Check } from "../plan/plan.ts";
import { few, oneLine } from "../text/clip.ts";
import { quote } from "../text/shell.ts";
import type { CheckOutcome, Checks } from "./checks.ts";
import { isNamedLikeTest, languageOf, mayBeCheckScript, roleOf } from "./guards/layout.ts";

const SPOILED_MARKER = "proctor-spoiled-this-file";
/** A line that is a syntax error in every language. Most compilers quote it in their message. */
const SPOILED_LINE = `) ${SPOILED_MARKER} (\n`;
const OTHER_SOURCE = /\.(c|cc|cpp|h|hpp|cs|swift|php|exs?|lua|pl|pm|dart|hs|ml|zig|vue|svelte)$/;
/**
 * Configuration and vendored files. A check that fails when these are spoiled may still never read
 * the source, so they are left alone.
 */
const TOOL_SETTINGS =
  /(^|\/)(\.[^/]+\/|\.[^/]+$|[^/]+\.config\.\w+$|setup\.py$|(node_modules|vendor)\/)/;
/**
 * How many of the checkout's files are masked, at one bind mount each. The shallowest are chosen,
 * since entry points lie near the top.
 */
const MAX_MOUNTS = 200;
/**
 * Spoiling a file and putting it back costs more than checking it out. So in a large project a
 * sample of this size is spoiled first, and the rest only if the check passes even so.
 */
const SAMPLE_SIZE = 2000;
const MAX_OTHER_CHECKS = 8;
/**
 * Spoiled source can make a suite hang, waiting for a server. Once the real run has ended, the
 * spoiled run gets that duration again, plus this time.
 */
const GRACE_MS = 5000;

interface IsolationContext {
  repository: Repository;
  checks: Checks;
  commit: string;
  signal: AbortSignal;
}

/**
 * Runs the experiment on each command in `suite`, and on those in `others` that contain the
 * checkout's path. Throws on evidence that a command reads the checkout. Otherwise resolves to
 * warnings, or to null if there is no command or no source.
 */
export async function testIsolation(
  setting: IsolationContext,
  suite: string[],
  others: string[],
): Promise<string[] | null> {
  const { repository, commit } = setting;
  const suspects = others
    .filter((command) => command.includes(repository.root))
    .slice(0, MAX_OTHER_CHECKS);
  const commands = [...new Set([...suite, ...suspects])];
  const source = commands.length > 0 ? await sourceFiles(repository, commit) : [];
  if (source.length === 0) return null;

  const trial = new IsolationExperiment(setting, source);
  const blind = await Promise.all(commands.map((command) => trial.passesOnSpoiledSource(command)));
  return suite
    .filter((command) => blind[commands.indexOf(command)])
    .map(
      (command) =>
        `The check \`${oneLine(command, 300)}\` still passes with the source spoiled, so it may not catch broken code. If it tests a built or installed copy, make sure that each commit renews that copy.`,
    );
}

/** The program's source files, without tests and test settings, the shallowest first. */
async function sourceFiles({ git }: Repository, commit: string): Promise<string[]> {
  const depth = (file: string) => file.split("/").length;
  const isScript = (file: string) => languageOf(file) === "shell" && mayBeCheckScript(file);
  return (await git.list(["ls-tree", "-r", "-z", "--full-tree", commit]))
    .filter((row) => row.startsWith("100"))
    .map((row) => row.slice(row.indexOf("\t") + 1))
    .filter((file) => languageOf(file) || OTHER_SOURCE.test(file))
    .filter(
      (file) =>
        !roleOf(file) && !isNamedLikeTest(file) && !isScript(file) && !TOOL_SETTINGS.test(file),
    )
    .sort((a, b) => depth(a) - depth(b));
}

/** The shallowest files, where entry points lie, and an even spread of the others. */
function sampleOf(source: string[]): string[] {
  const half = SAMPLE_SIZE / 2;
  const stride = Math.ceil((source.length - half) / half);
  return source.filter((_, index) => index < half || index % stride === 0);
}

class IsolationExperiment {
  readonly #setting: IsolationContext;
  readonly #source: string[];
  /** The trees with spoiled source, by how many files are spoiled. */
  readonly #spoiled = new Memo<string>(2);

  constructor(setting: IsolationContext, source: string[]) {
    this.#setting = setting;
    this.#source = source;
  }

  /** Whether `command` passes on spoiled source. Throws on evidence that it reads the checkout. */
  async passesOnSpoiledSource(command: string): Promise<boolean> {
    const [onSpoiled, masked] = await Promise.all([
      this.#onSpoiledSource(command),
      this.#onMaskedCheckout(command),
    ]);
    const evidence = masked ?? (onSpoiled && this.#tracesIn(onSpoiled, command));
    if (!evidence) return onSpoiled?.passed ?? false;
    throw new UserError(
      `The check \`${oneLine(command, 300)}\` reads your checkout (${this.#setting.repository.root}), so it would not measure a step's work: ${evidence}. ` +
        "Make it find the source from the folder that it runs in: look for the checkout's path in the command, its scripts and settings, links, and installed packages.",
    );
  }

  /** Runs `command` in a worktree whose source is spoiled. Null if it took too long. */
  async #onSpoiledSource(command: string): Promise<CheckOutcome | null> {
    const sample = sampleOf(this.#source);
    const outcome = await this.#withSpoiled(sample, command);
    const isSettled = !outcome?.passed || sample.length === this.#source.length;
    return isSettled ? outcome : this.#withSpoiled(this.#source, command);
  }

  #treeWithSpoiled(files: string[]): Promise<string> {
    const { repository, commit } = this.#setting;
    return this.#spoiled.get(String(files.length), async () => {
      const id = await repository.git.text(["hash-object", "-w", "--stdin"], {
        input: SPOILED_LINE,
      });
      const entries = new Map(files.map((file) => [file, { mode: "100755", id }]));
      return treeWith(repository, commit, entries);
    });
  }

  async #withSpoiled(files: string[], command: string): Promise<CheckOutcome | null> {
    const { repository, checks, commit, signal } = this.#setting;
    const spoiled = await this.#treeWithSpoiled(files);
    const over = new AbortController();
    const either = AbortSignal.any([signal, over.signal]);
    const late = checks
      .sample(commit, asCheck(command), signal)
      .then(({ durationMs }) => delay(durationMs + GRACE_MS, null, { signal: either }));
    // Spoil the source after set-up has run, since set-up could cache or install the spoiled files.
    const spoil = `git read-tree --reset -u ${spoiled} || exit`;
    const check = asCheck(`${spoil}\n${withNodeTracing(command, repository.root)}`);
    try {
      return await Promise.race([checks.sample(commit, check, either), late]);
    } finally {
      over.abort();
    }
  }

  /**
   * Runs `command` on the real commit while the checkout appears spoiled. Resolves to evidence that
   * it read the checkout, or to null if there is none or the system has no mount namespaces.
   */
  async #onMaskedCheckout(command: string): Promise<string | null> {
    if (process.platform !== "linux") return null;
    const { repository, checks, commit, signal } = this.#setting;
    const commandWithMasks = (count: number) =>
      asCheck(withSpoiledCheckout(command, repository.root, this.#source.slice(0, count)));
    const first = await checks.sample(commit, commandWithMasks(MAX_MOUNTS), signal);
    if (first.passed || !first.output.includes(MASKED)) return null;
    if (first.output.includes(SPOILED_MARKER))
      return "it printed a line that only the checkout's files were made to show";
    // Rule out other causes: a commit that fails anyway, a flaky check, or the namespace itself.
    const passes = async (check: Check) => (await checks.confirm(commit, check, signal)).passed;
    const isDueToMasks =
      (await passes(asCheck(command))) &&
      !(await passes(commandWithMasks(MAX_MOUNTS))) &&
      (await passes(commandWithMasks(0)));
    return isDueToMasks
      ? "it fails when, and only when, the checkout's source is made to look spoiled"
      : null;
  }

  /** Evidence, from a run on spoiled source, that `command` read the checkout. */
  #tracesIn({ passed, output }: CheckOutcome, command: string): string | null {
    const { root } = this.#setting.repository;
    const urls = new Set(output.split("\n").filter((line) => line.startsWith(LOADED)));
    const isLoaded = (file: string) => urls.has(LOADED + pathToFileURL(`${root}/${file}`).href);
    const loaded = urls.size > 0 ? this.#source.filter(isLoaded) : [];
    if (loaded.length > 0) return `Node loaded ${few(loaded).join(", ")} from there`;
    if (!passed) return null;
    const text = `${command}\n${output}`;
    const named = text.includes(root)
      ? this.#source.filter((file) => text.includes(`${root}/${file}`))
      : [];
    if (named.length > 0)
      return `it passes on spoiled source, and names ${few(named).join(", ")} there`;
    const folders = [...text.matchAll(/(?:\bcd|^rootdir:) +(?:"([^"]+)"|'([^']+)'|([^\s;&|]+))/gm)];
    const goesThere = folders.some((match) => match.slice(1).join("").replace(/\/$/, "") === root);
    return goesThere ? "it passes on spoiled source, and runs there" : null;
  }
}

const asCheck = (command: string): Check => ({ kind: "command", command });

const LOADED = "proctor: loaded ";
const MASKED = "proctor: masked\n";

/** A script that runs `command`, then lists the files under `root` that Node loaded. */
function withNodeTracing(command: string, root: string): string {
  return `trace=$(mktemp -d) || exit
NODE_V8_COVERAGE=$trace /bin/sh -c ${quote(command)}
status=$?
echo
grep -rohE '"url":"file://[^"]+' "$trace" | cut -c8- | grep -F ${quote(`${pathToFileURL(root).href}/`)} |
  grep -v /node_modules/ | sort -u | head -n 50 | sed 's/^/${LOADED}/'
rm -rf "$trace"
exit $status`;
}

/**
 * A script that runs `command` in a mount namespace where each of `files` under `root` appears
 * spoiled. The real files do not change.
 */
function withSpoiledCheckout(command: string, root: string, files: string[]): string {
  const script = `root=$1 command=$2 user=$3 group=$4; shift 4
cover=$(mktemp) && printf %s ${quote(SPOILED_LINE)} > "$cover" && chmod +x "$cover" || exit
for file; do
  if test -f "$root/$file"; then mount -n --bind "$cover" "$root/$file" || { rm "$cover"; exit 1; }; fi
done
rm "$cover"
exec unshare --map-user="$user" --map-group="$group" /bin/sh -c 'printf %s "$1"; exec /bin/sh -c "$0"' "$command" ${quote(MASKED)}`;
  const words = [script, "sh", root, command].map(quote).join(" ");
  return `unshare --map-root-user --mount /bin/sh -c ${words} "$(id -u)" "$(id -g)" ${files.map(quote).join(" ")}`;
}
