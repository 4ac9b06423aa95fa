// Follows check commands through package scripts, recipes and shell scripts, to learn what they
// run.
import path from "node:path/posix";
import picomatch from "picomatch";
import { languageOf, mayBeCheckScript } from "./layout.ts";
import { scriptsOf } from "./parts/package-json.ts";
import { buildsAFile, isMakefile, type Statement, statements, VARIABLE_USE } from "./recipes.ts";
import { inlineScript, invocations, type ProgramCall } from "./shell.ts";

/** A file's text in the tree that is being read, or null. */
type ReadFile = (file: string) => Promise<string | null>;

const INTERPRETER =
  /^(\.|source|(ba|da|z|k)?sh|node|tsx|ts-node|zx|deno|bun|python[\d.]*|ruby|perl|php|pwsh|go|java)$/;
const RUNNER = /^(jest|vitest|mocha|ava|tape?|playwright|pytest|rspec|bats|prove|tox|nox)$/;
const LOADS_A_FILE = /^(-r|--require|--import|--loader|--test-reporter|-c|--config|--options)$/;
const TAKES_A_VALUE =
  /^(-[CfIjoWXwF]|--(prefix|cwd|dir|directory|file|justfile|workspace|filter))$/;
const EVERY_PACKAGE = /^(-r|--recursive|-ws?|--workspaces?|-F|--filter|workspaces?)(=|$)/;
/**
 * A limit on the scripts that are followed. No real project comes near it, but it stops a script
 * that calls itself from ever deeper folders.
 */
const MAX_VISITS = 5000;

/** The files, package scripts and make targets that check commands run. */
export class Reachability {
  /**
   * The scripts and runner settings that the commands run or load, and that are not the program
   * under test.
   */
  readonly files = new Set<string>();
  /** For each manifest or makefile, the scripts, targets and variables (`$NAME`) in use. */
  readonly entries = new Map<string, Set<string>>();
  readonly #visited = new Set<string>();
  readonly #read: ReadFile;
  readonly #packages: string[];

  /**
   * `packages`: the folders to look in when a command runs a script in every package of a
   * workspace.
   */
  constructor(read: ReadFile, packages: string[]) {
    this.#read = read;
    this.#packages = packages;
  }

  async follow(script: string, folder = ".", home = folder): Promise<void> {
    for (const call of invocations(script, folder)) {
      const name = path.basename(call.program);
      const inline = inlineScript(call);
      if (inline) await this.follow(inline, call.folder, home);
      else if (/^(g?make|just)$/.test(name)) await this.#make(call, name === "just");
      else if (/^(npm|pnpm|yarn|bun|turbo|lerna|nx|npm-run-all|run-[sp])$/.test(name))
        await this.#packageManager(call);
      else if (name === "concurrently") {
        for (const arg of call.args)
          await this.follow(arg.replace(/^npm:/, "npm run "), call.folder);
      }
      if (!inline) await this.#program(call, home);
    }
  }

  /**
   * The scripts, targets and variables of `file` that checks use. An included `.mk` file can
   * override any makefile's definitions, so it gets the entries of all of them.
   */
  entriesFor(file: string): Set<string> {
    if (!file.endsWith(".mk") || this.entries.has(file)) return this.entries.get(file) ?? new Set();
    return new Set(
      [...this.entries].flatMap(([other, entries]) => (isMakefile(other) ? [...entries] : [])),
    );
  }

  async packageScript(folder: string, pattern: string): Promise<void> {
    const manifest = path.join(folder, "package.json");
    if (!pattern || !this.#isFirstVisit(`${manifest} ${pattern}`)) return;
    const scripts = scriptsOf(await this.#read(manifest));
    const matches = pattern.includes("*") ? picomatch(pattern) : (name: string) => name === pattern;
    for (const name of [...scripts.keys()].filter((name) => matches(name))) {
      for (const stage of [`pre${name}`, name, `post${name}`]) {
        this.#enter(manifest, stage);
        await this.follow(scripts.get(stage) ?? "", folder);
      }
    }
  }

  async #packageManager({ program, args, folder }: ProgramCall): Promise<void> {
    const here = path.join(folder, option(args, /^(-C|--prefix|--cwd|--dir)$/) ?? "");
    const isEverywhere =
      /^(turbo|lerna|nx)$/.test(program) || args.some((arg) => EVERY_PACKAGE.test(arg));
    const words = operands(args).filter((word) => !/^run(-script)?$/.test(word));
    const scripts = isEverywhere || /run-/.test(program) ? words : words.slice(0, 1);
    for (const place of isEverywhere ? this.#packages : [here]) {
      for (const name of scripts) await this.packageScript(place, name === "t" ? "test" : name);
    }
  }

  async #make({ args, folder }: ProgramCall, just: boolean): Promise<void> {
    const here = path.join(folder, option(args, /^(-C|--directory)$/) ?? "");
    const named = option(args, /^(-f|--file|--justfile)$/);
    const usual = just
      ? ["justfile", "Justfile", ".justfile"]
      : ["GNUmakefile", "makefile", "Makefile"];
    const files: string[] = [];
    for (const name of named ? [named] : usual) {
      if (files.length === 0 && (await this.#read(path.join(here, name))) !== null)
        files.push(path.join(here, name));
    }
    let all: Statement[] = [];
    for (const file of files) {
      const own = statements((await this.#read(file)) ?? "", file);
      const included = own.flatMap(({ kind, names }) => (kind === "include" ? names : []));
      files.push(
        ...included.map((name) => path.join(here, name)).filter((name) => !files.includes(name)),
      );
      all = all.concat(own);
    }
    const rules = byName(all, "rule");
    const variables = byName(all, "variable");
    const enter = (name: string) => files.filter((file) => this.#enter(file, name)).length > 0;
    const values = new Map([["MAKE", "make"]]);
    const expand = (text: string): string =>
      text.replace(VARIABLE_USE, (_use, inMake, inJust) => {
        const name: string = inMake ?? inJust;
        enter(`$${name}`);
        if (!values.has(name)) {
          values.set(name, "");
          const value = variables
            .get(name)
            ?.map(({ body }) => (just ? body.replace(/^["']|["']$/g, "") : body));
          values.set(
            name,
            expand(value?.join(" ") ?? (name === "CURDIR" ? "." : "")).slice(0, 10_000),
          );
        }
        return values.get(name) ?? "";
      });

    const goals = operands(args).filter((word) => !word.includes("="));
    const first = [...rules.keys()].find((name) => !/^\.|%/.test(name));
    if (goals.length === 0) goals.push(expand("$(.DEFAULT_GOAL)") || first || "");
    for (const goal of goals) {
      const own = rules.get(goal) ?? [];
      if (own.length === 0 || own.some(buildsAFile) || !enter(goal)) continue;
      for (const { needs, body } of own) {
        goals.push(...expand(needs.join(" ")).split(/\s+/));
        for (const [, name] of body.matchAll(/\$\$\{?(\w+)/g)) enter(`$${name}`);
        for (const line of expand(body).split("\n"))
          await this.follow(line.replace(/^[\s@+-]+/, ""), here);
      }
    }
  }

  async #program({ program, args, folder }: ProgramCall, home: string): Promise<void> {
    const name = path.basename(program);
    const module = name.startsWith("python") ? option(args, /^-m$/) : undefined;
    const isRunner = RUNNER.test(module ?? name) || args.includes("--test");
    // Shell variables are not expanded here, so resolve a path against both the working folder and
    // the script's own folder.
    const places = (word: string) =>
      [...new Set([folder, home])].map((from) =>
        path.join(from, word.replace(/^\$\{?[^/]*(%\/\*\})?\//, "")),
      );

    let run = program.includes("/") ? [program] : [];
    if (isRunner) run = run.concat(operands(args));
    else if (module)
      run.push(...[".py", "/__main__.py"].map((ending) => module.replaceAll(".", "/") + ending));
    else if (INTERPRETER.test(name) && !/^(-n|-c|--check)$/.test(args[0] ?? "")) {
      const words = operands(args).filter(
        (word) => word !== "run" && word !== option(args, LOADS_A_FILE),
      );
      run.push(...words.slice(0, 1));
      if (name === "node" && words[0] && !path.extname(words[0])) run.push(`${words[0]}.js`);
    }
    for (const file of run.flatMap(places)) await this.#script(file, folder);

    const loaded = isRunner || INTERPRETER.test(name) ? option(args, LOADS_A_FILE) : undefined;
    for (const file of loaded ? places(loaded) : []) {
      const isSettings = isRunner && loaded === option(args, /^(-c|--config|--options)$/);
      if (isSettings || mayBeCheckScript(file)) this.files.add(file);
    }
  }

  async #script(file: string, folder: string): Promise<void> {
    if (/^\.\.?(\/|$)/.test(file) || !this.#isFirstVisit(`${file} in ${folder}`)) return;
    if (mayBeCheckScript(file)) this.files.add(file);
    if (path.extname(file) && languageOf(file) !== "shell") return;
    const text = (await this.#read(file)) ?? "";
    if (!text.startsWith("#!") || /^#!.*sh\b/.test(text))
      await this.follow(text, folder, path.dirname(file));
  }

  #enter(manifest: string, name: string): boolean {
    const entries = this.entries.get(manifest) ?? new Set();
    this.entries.set(manifest, entries);
    return entries.size < entries.add(name).size;
  }

  #isFirstVisit(key: string): boolean {
    return this.#visited.size < MAX_VISITS && this.#visited.size < this.#visited.add(key).size;
  }
}

function option(args: string[], flag: RegExp): string | undefined {
  const words = args.flatMap((arg) => /^(--[\w-]+)=(.*)/.exec(arg)?.slice(1) ?? arg);
  const at = words.findIndex((word) => flag.test(word));
  return at < 0 ? undefined : words[at + 1];
}

function operands(args: string[]): string[] {
  const isValue = (arg: string, flag = "") =>
    flag === "-j" ? /^\d+$/.test(arg) : TAKES_A_VALUE.test(flag);
  return args.filter(
    (arg, at) => !arg.startsWith("-") && !isValue(arg, args[at - 1]) && arg !== "pipefail",
  );
}

function byName(all: Statement[], kind: Statement["kind"]): Map<string, Statement[]> {
  const found = new Map<string, Statement[]>();
  for (const statement of all.filter((each) => each.kind === kind)) {
    for (const name of statement.names) found.set(name, [...(found.get(name) ?? []), statement]);
  }
  return found;
}
