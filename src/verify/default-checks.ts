// Detects a project's test command, for runs in which the user names no check.

import type { Objects } from "../git/objects.ts";
import { which } from "../process/which.ts";
import { parseJson } from "../text/data.ts";

const MAX_FILES_READ = 20;

/**
 * The command that runs a project's tests, judged by the top-level files of `commit` and the
 * programs that are installed. The list is empty or holds one command.
 */
export async function defaultChecks(
  objects: Objects,
  commit: string,
  env: NodeJS.ProcessEnv,
): Promise<string[]> {
  const has = async (file: string) => (await objects.info(`${commit}:${file}`)) !== null;
  const says = async (file: string, pattern: RegExp) =>
    pattern.test((await objects.text(`${commit}:${file}`)) ?? "");

  const scripted = mayHaveTestScript(await objects.text(`${commit}:package.json`));
  const pytest =
    (await has("pytest.ini")) ||
    (await has("pytest.toml")) ||
    (await has("conftest.py")) ||
    (await has("tests/conftest.py")) ||
    (await says("tox.ini", /^\[pytest\]/m)) ||
    (await says("pyproject.toml", /\bpytest\b/)) ||
    (await says("setup.cfg", /^\[tool:pytest\]/m));
  const unittest = await unittestArguments(objects, commit);

  const conventions: [command: string, fits: boolean][] = [
    ["pnpm test", scripted && (await has("pnpm-lock.yaml"))],
    ["yarn test", scripted && (await has("yarn.lock"))],
    ["bun run test", scripted && ((await has("bun.lock")) || (await has("bun.lockb")))],
    ["npm test", scripted],
    ["make test", await says("Makefile", /^test\s*:(?!=)/m)],
    ["cargo test", await has("Cargo.toml")],
    ["go test ./...", await has("go.mod")],
    ["uv run pytest", pytest && (await has("uv.lock"))],
    ["pytest", pytest],
    [`python3 -m unittest${unittest}`, unittest !== null],
    ["./gradlew test", await has("gradlew")],
    ["./mvnw test", await has("mvnw")],
    ["mvn test", await has("pom.xml")],
    ["bundle exec rspec", await has(".rspec")],
    ["bundle exec rake test", await says("Rakefile", /TestTask/)],
  ];
  const installed = (command: string) =>
    command.startsWith("./") || which(command.split(" ")[0] ?? "", env);
  const [command] = conventions.find(([command, fits]) => fits && installed(command)) ?? [];
  return command ? [command] : [];
}

function mayHaveTestScript(manifest: string | null): boolean {
  try {
    const script: unknown = parseJson(manifest?.trim() ?? "{}").scripts?.test;
    return typeof script === "string" && script !== "" && !script.includes("no test specified");
  } catch {
    // `npm test` then fails and names the syntax error. With no check, nothing would be tested.
    return true;
  }
}

/** What `python3 -m unittest` needs to find the project's tests, or null if it has none. */
async function unittestArguments(objects: Objects, commit: string): Promise<string | null> {
  for (const folder of ["tests", "test", ""]) {
    const tree = await objects.info(`${commit}:${folder}`);
    if (tree?.type !== "tree") continue;
    const entries = await objects.tree(tree.id);
    const tests = [...entries]
      .filter(([name]) => /^test\w*\.py$/.test(name))
      .slice(0, MAX_FILES_READ);
    const sources = await Promise.all(tests.map(([, { id }]) => objects.text(id)));
    if (
      !sources.some((source) => /\bunittest\b/.test(source ?? "") && source?.includes("TestCase"))
    )
      continue;
    // unittest's discovery enters only packages, so a folder with no `__init__.py` must be named.
    return folder && !entries.has("__init__.py") ? ` discover -s ${folder}` : "";
  }
  return null;
}
