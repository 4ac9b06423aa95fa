// What set-up needs to know from a project's package.json files.

import path from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import { parseJson } from "../../text/data.ts";

const strings = z.record(z.string(), z.string()).catch({});
const globs = z.array(z.string());

/**
 * The fields of package.json that set-up reads. Invalid ones get defaults, since reporting them is
 * the installer's job.
 */
const manifestSchema = z.object({
  name: z.string().catch(""),
  packageManager: z.string().catch(""),
  workspaces: z
    .union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)])
    .catch([]),
  bin: z.union([z.string().transform((file) => [file]), strings.transform(Object.values<string>)]),
  scripts: strings,
  dependencies: strings,
  devDependencies: strings,
  optionalDependencies: strings,
});

export type Package = z.infer<typeof manifestSchema> & { folder: string };

/**
 * Scripts that make nothing from the source: they install git hooks, apply patches or check the
 * installer.
 */
const NON_BUILD_SCRIPT =
  /^(npx (-y )?|pnpm (exec )?|yarn )?(husky|lefthook|simple-git-hooks|patch-package|only-allow|is-ci|true)( [\w ./-]*)?$/;

export function parsePackage(folder: string, text: string | null): Package {
  let manifest: unknown;
  try {
    manifest = parseJson(text?.trim() ?? "");
  } catch {
    manifest = {}; // Invalid JSON is for the installer to report.
  }
  return { ...manifestSchema.parse({ bin: {}, ...Object(manifest) }), folder };
}

/** The list under `packages:` in pnpm-workspace.yaml, in block or flow style. */
export function pnpmWorkspaces(text: string): string[] {
  const list =
    text.replace(/(^|\s)#.*/g, "").match(/^\s*packages:([\s\S]*?)(?=^\w|(?![\s\S]))/m)?.[1] ?? "";
  const items = list.matchAll(/"([^"]+)"|'([^']+)'|(?!-\s)([^\s,[\]]+)/g);
  return [...items].map(([, double, single, bare]) => double ?? single ?? bare ?? "");
}

/**
 * The packages that `root`'s install takes in, each after those that it depends on, and `root`
 * last.
 */
export function workspaceOf(root: Package, patterns: string[], all: Package[]): Package[] {
  const clean = (glob: string) => path.posix.normalize(glob).replace(/\/$/, "");
  const ignore = patterns
    .filter((glob) => glob.startsWith("!"))
    .map((glob) => clean(glob.slice(1)));
  const included = picomatch(patterns.filter((glob) => !glob.startsWith("!")).map(clean), {
    ignore,
  });
  const members = all.filter(
    (other) => other !== root && included(path.posix.relative(root.folder, other.folder)),
  );
  const byName = new Map(members.map((member) => [member.name, member]));

  const seen = new Set<Package>();
  const visit = (member: Package | undefined): Package[] => {
    if (!member || seen.has(member)) return [];
    seen.add(member);
    return [
      ...Object.keys(dependenciesOf(member)).flatMap((name) => visit(byName.get(name))),
      member,
    ];
  };
  return [...members.flatMap(visit), root];
}

/** The package's `lifecycle` scripts that may build something from the source. */
export function buildScripts({ scripts }: Package, lifecycle: string[]): string[] {
  return lifecycle.filter((name) =>
    scripts[name]?.split(/&&|\|\||;/).some((part) => !NON_BUILD_SCRIPT.test(part.trim())),
  );
}

/** The paths that a package's `file:` dependencies name. */
export function localDependencies(member: Package): string[] {
  const targets = Object.values(dependenciesOf(member)).flatMap(
    (spec) => spec.match(/^(?:file:|(?=\.\.?\/))(.+)/)?.[1] ?? [],
  );
  return targets.map((target) => path.posix.join(member.folder, target));
}

function dependenciesOf(member: Package): Record<string, string> {
  return { ...member.dependencies, ...member.devDependencies, ...member.optionalDependencies };
}
