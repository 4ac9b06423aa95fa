// The guarded parts of package.json: the scripts that checks run, and test runners' settings.
import { parseJson } from "../../../text/data.ts";
import type { FileFormat, Part } from "./part.ts";

type Json = Record<string, unknown>;

const RUNNER_KEYS = ["jest", "mocha", "ava", "tap", "vitest", "jasmine", "c8", "nyc"];
const SCRIPT = "scripts.";

const asObject = (value: unknown): Json | null =>
  typeof value === "object" && !Array.isArray(value) ? (value as Json) : null;

function parse(text: string | null): Json | null {
  try {
    return asObject(parseJson(text?.trim() ?? ""));
  } catch {
    return null; // Not valid JSON.
  }
}

/** The scripts in a package.json, without the failing placeholder that `npm init` writes. */
export function scriptsOf(manifest: string | null): Map<string, string> {
  const scripts = new Map<string, string>();
  for (const [name, script] of Object.entries(asObject(parse(manifest)?.scripts) ?? {})) {
    if (typeof script === "string" && !/^echo .*no test specified.*exit 1$/.test(script))
      scripts.set(name, script);
  }
  return scripts;
}

export const packageJson: FileFormat = {
  language: "javascript",

  parts(text, reached) {
    const manifest = parse(text) ?? {};
    const scripts = [...scriptsOf(text)].filter(([name]) => reached.has(name));
    return [
      ...scripts.map(
        ([name, script]): Part => ({ key: SCRIPT + name, text: script, whenNew: "override" }),
      ),
      ...RUNNER_KEYS.filter((key) => key in manifest).map(
        (key): Part => ({ key, text: JSON.stringify(manifest[key], null, 1), whenNew: "settings" }),
      ),
    ];
  },

  restore(current, original, keys) {
    const [manifest, old] = [parse(current), parse(original) ?? {}];
    if (!manifest) return null;
    // `JSON.stringify` leaves out whatever is set to undefined here.
    for (const key of keys) {
      const name = key.slice(SCRIPT.length);
      if (!key.startsWith(SCRIPT)) manifest[key] = old[key];
      else
        manifest.scripts = { ...asObject(manifest.scripts), [name]: asObject(old.scripts)?.[name] };
    }
    const json =
      JSON.stringify(manifest, null, /^[ \t]+(?=")/m.exec(current)?.[0]) +
      (current.endsWith("\n") ? "\n" : "");
    return current.includes("\r\n") ? json.replaceAll("\n", "\r\n") : json;
  },
};
