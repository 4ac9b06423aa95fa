import { cargoLock } from "./cargo-lock.ts";
import { changelog } from "./changelog.ts";
import { lockfileResolver } from "./lockfile.ts";
import { npmLock } from "./npm-lock.ts";
import { packageJson } from "./package-json.ts";
import { pnpmLock } from "./pnpm-lock.ts";
import type { Resolver } from "./resolver.ts";
import { tomlManifest } from "./toml-manifest.ts";
import type { ToolRunner } from "./tool-runner.ts";
import { uvLock } from "./uv-lock.ts";

/** The resolvers, in order. Lockfiles come last, since they are made from the merged manifests. */
export function allResolvers(tools: ToolRunner): Resolver[] {
  return [
    changelog,
    packageJson,
    tomlManifest,
    ...[npmLock, pnpmLock, uvLock, cargoLock].map((format) => lockfileResolver(format, tools)),
  ];
}
