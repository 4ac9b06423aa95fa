// Classifies files as tests, fixtures or test settings by their path alone.
import path from "node:path/posix";
import type { Language } from "../../syntax/parser.ts";

export type { Language };

const LANGUAGES: [Language, RegExp][] = [
  ["javascript", /\.[cm]?[jt]sx?$/],
  ["python", /\.py$/],
  ["go", /\.go$/],
  ["rust", /\.rs$/],
  ["java", /\.(java|kts?|groovy|scala)$/],
  ["ruby", /\.rb$/],
  ["shell", /\.(sh|bash|bats)$/],
];

export function languageOf(file: string): Language | undefined {
  return LANGUAGES.find(([, extension]) => extension.test(file))?.[0];
}

const TEST_NAMES = [
  /(^|\/)(test|[^/]+[._-]test|[^/]+\.(spec|cy|e2e|e2e-spec|test-d))\.[cm]?[jt]sx?$/,
  /(^|\/)test-[^/]+\.[cm]?js$/,
  /(^|\/)(tests?|test_[^/]+|[^/]+_tests?)\.(py|rs|rb|c|cc|cpp|exs)$/,
  /(^|\/)(test_[^/]+|[^/]+[._]test)\.(ba)?sh$/,
  /(_test\.go|\.bats|(^|\/)t\/[^/]+\.t)$/,
];
const TEST_FOLDER =
  /(^|\/)(tests?|__tests__|e2e|cypress|(unit|integration|e2e)[_-]tests?|src\/[a-z]+Test)\//i;
/** Test code in a `spec` folder. Such a folder may also hold written specifications. */
const SPEC_CODE =
  /(^|\/)specs?\/.*(\.rb|[Ss]pec\.[cm]?[jt]sx?|_spec\.\w+)$|(^|\/)spec\/(support|helpers)\//;
const FIXTURE =
  /(^|\/)(testdata|test[_-](data|fixtures)|__(snapshots|fixtures|mocks)__|src\/testFixtures|specs?\/(fixtures|cassettes))\/|\.(snap|snapshot|golden|ambr)$|(^|\/)features\/(.*\.feature$|step_definitions\/|support\/.*\.rb$)|^fixtures\//;
/** A `test` folder inside application code, which may be a feature and not hold tests. */
const IN_APPLICATION =
  /^(.*\/)?(src|lib|app|pages|routes|cmd|docs?|vendor|node_modules|site-packages)\/(.*\/)?(?<!\bsrc\/)(tests?|e2e)\//i;
/** Files that a web framework serves by their path, such as `app/api/test/route.ts`. */
const ROUTE =
  /(^|\/)(app|routes)\/(.*\/)?\+?(route|page|layout|server)\.([jt]sx?|svelte)$|(^|\/)(pages|routes|app\/api)\/(.*\/)?test\.[jt]sx?$/;
const TEST_FOLDER_PROSE = /(^|\/)(README|CONTRIBUTING)(\.\w+)?$/i;

/** Dependency lists and git's own files, which are never tests, even in a test folder. */
const DEPENDENCY_LIST =
  /(^|\/)([\w-]*requirements[\w-]*\.(txt|in)|[\w-]+[.-]lock(\.json|\.yaml)?|go\.(mod|sum)|Gemfile|\.git(ignore|keep))$/;

/** Whether runners find this file by its name, so that another name could hide it. */
export function isNamedLikeTest(file: string): boolean {
  if (/(^|\/)[_.][^/]*\.go$/.test(file)) return false;
  return (
    TEST_NAMES.some((name) => name.test(file)) ||
    /_spec\.rb$|(\/Test\w*|Tests?|IT|Spec)\.(java|kt|groovy|scala)$/.test(file)
  );
}

/** Whether a file is test data. That includes the manifests and settings of sample projects. */
export function isInFixtures(file: string): boolean {
  return FIXTURE.test(file) || (TEST_FOLDER.test(file) && /(^|\/)fixtures?\//.test(file));
}

export const isRoute = (file: string) => ROUTE.test(file);

/** The folder that makes this file look like a test, if that folder may be the application's. */
export function applicationFolder(file: string): string | null {
  const first = TEST_FOLDER.exec(file);
  if (!first || FIXTURE.test(file)) return null;
  const folder = file.slice(0, first.index + first[0].length);
  return IN_APPLICATION.test(folder) ? folder.slice(0, -1) : null;
}

/**
 * Whether a test runner may load this file by itself, so that it could affect other tests. With
 * `isOnlyByName`, only files that are named like tests count.
 */
export function mayActOnTests(file: string, isOnlyByName: boolean): boolean {
  return isOnlyByName ? isNamedLikeTest(file) : languageOf(file) !== undefined;
}

/** Whether a path holds test code (`test`), data that tests read (`fixture`), or neither. */
export function testRole(file: string): "test" | "fixture" | null {
  if (isInFixtures(file)) return "fixture";
  if (DEPENDENCY_LIST.test(file)) return null;
  if (TEST_NAMES.some((name) => name.test(file)) || SPEC_CODE.test(file)) return "test";
  if (!TEST_FOLDER.test(file) || TEST_FOLDER_PROSE.test(file)) return null;
  return languageOf(file) ? "test" : "fixture";
}

/**
 * Settings files that test runners find by name. Each applies to the tests of one language, in the
 * folder where its pattern starts to match.
 */
const RUNNER_FILES: [Language, RegExp][] = [
  [
    "javascript",
    /(^|\/)(jest|vitest|playwright|cypress|ava|wdio|karma)([.-][\w.-]+)?\.(config|conf|workspace|projects)(\.\w+)+$/,
  ],
  [
    "javascript",
    /(^|\/)(\.(mocharc|taprc|nycrc|c8rc)(\.\w+)?|test\/mocha\.opts|spec\/support\/jasmine\.\w+|node\.config\.json)$/,
  ],
  [
    "javascript",
    /(^|\/)(src\/)?((jest|vitest|mocha|tests?)[._-]?setup|setup[._-]?(tests?|jest|vitest))\.[cm]?[jt]sx?$/i,
  ],
  ["javascript", /(^|\/)node_modules\/\.bin\/[^/]+$/],
  ["python", /(^|\/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.toml|noxfile\.py|\.coveragerc)$/],
  ["python", /(^|\/)(src\/)?(site|user)customize(\/__init__)?\.py$/],
  ["rust", /(^|\/)\.config\/nextest\.toml$/],
  [
    "java",
    /(^|\/)(\.mvn\/(maven\.config|jvm\.config|extensions\.xml)|(src\/test\/resources\/)?(junit-platform\.properties|testng\.xml))$/,
  ],
  [
    "ruby",
    /(^|\/)(\.rspec(-local)?|\.simplecov|cucumber\.ya?ml|(spec|test)\/(spec|rails|test)_helper\.rb)$/,
  ],
];

/** The tests of one language in and below a folder. */
export interface TestSet {
  folder: string;
  language: Language;
}

export function testsConfiguredBy(file: string): TestSet | null {
  for (const [language, name] of RUNNER_FILES) {
    const found = name.exec(file);
    if (found) return { language, folder: file.slice(0, found.index) || "." };
  }
  return null;
}

/** Why a file is guarded. `settings` decide how tests run: configuration, scripts and CI files. */
export type FileRole = "test" | "fixture" | "settings";

export function roleOf(file: string): FileRole | null {
  if (isInFixtures(file)) return "fixture";
  return testsConfiguredBy(file) || isCiFile(file) ? "settings" : testRole(file);
}

export function isCiFile(file: string): boolean {
  return /^(\.github\/(workflows|actions)\/.*\.ya?ml|\.(circleci|buildkite|woodpecker|gitlab\/ci)\/.*\.ya?ml|(\.gitlab-ci|\.travis|\.drone|azure-pipelines|bitbucket-pipelines|\.?appveyor)\.ya?ml|Jenkinsfile)$/.test(
    file,
  );
}

const SCRIPT_FOLDER = /(^|\/)(tests?|tools?|scripts?|\.?ci|\.github|\.circleci|hack)\//;
const CHECK_NAME =
  /(^|[._-])((run|self|smoke|unit)?tests?|(run|type)?checks?|verify|validate|lint|smoke|e2e|accept(ance)?|ci)([._-]|$)|^(gradlew|mvnw|rspec)$/i;

/**
 * Whether this file is guarded when a check runs it. Any other file that a check runs is taken to
 * be the program under test.
 */
export function mayBeCheckScript(file: string): boolean {
  if (SCRIPT_FOLDER.test(file)) return true;
  return !/(^|\/)(src|lib|app)\//.test(file) && isNamedLikeCheck(path.basename(file));
}

export function isNamedLikeCheck(name: string): boolean {
  return CHECK_NAME.test(name.replace(/(?<=[a-z])(?=[A-Z])|:/g, "-"));
}
