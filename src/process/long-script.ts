/** Linux refuses a single argument of this many bytes, however short the others are. */
const MAX_ARGUMENT_BYTES = 128 * 1024;
/** At most four bytes each. */
const CHARACTERS_PER_PART = /.{1,30000}/gsu;

/** If `args` end in `-c SCRIPT` and the script is too long, passes it in parts that the shell joins. */
export function withScriptInParts(args: string[]): string[] {
  const [flag, script = ""] = args.slice(-2);
  if (flag !== "-c" || Buffer.byteLength(script) < MAX_ARGUMENT_BYTES) return args;
  const parts = script.match(CHARACTERS_PER_PART) ?? [];
  const joined = parts.map((_, index) => `\${${index + 1}}`).join("");
  return [...args.slice(0, -1), `eval "set --; ${joined}"`, "sh", ...parts];
}
