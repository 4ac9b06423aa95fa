// Reads a mandate from a TOML file. The negotiation library validates it; this file adds a line
// number and advice to each error.
import path from "node:path";
import { DealError, type Host, type IntentView, type Mandate } from "@proctor/negotiation";
import { closestMatch } from "leven";
import { type KeyPath, lineFinder, readToml } from "../config/toml.ts";
import { UserError } from "../errors.ts";
import { oneLine } from "../text/clip.ts";
import { datesAsText } from "./toml-dates.ts";

type TomlTable = Record<string, unknown>;
type MandateIssue = DealError["issues"][number];

export interface AddedMandate {
  principal: string;
  intent: IntentView;
  replaced: boolean;
}

const EXAMPLES = new Map([
  ["principal", 'principal = "buyer"'],
  ["networks", 'networks = ["makers"]'],
  ["intent", 'intent = "What you want, in public words"'],
  ["brief", 'brief = "What only your agent may know"'],
  ["needs", 'needs = ["start"]'],
]);
const KEYS = [...EXAMPLES.keys(), "policy", "side", "quantity", "may", "facts", "limits"];
/** These are also ordinary names for a fact, which mandates could use before they were keys. */
const MARKET_KEYS = ["side", "quantity"];
const LIMIT_KEYS = ["min", "max", "oneOf", "ideal", "weight"];

const MAX_FAULTS = 20;

/**
 * Adds the mandate in `file`. Call it in a transaction, so that the `UserError` for a faulty file
 * rolls back whatever was added.
 */
export function addMandateFile(host: Host, file: string): AddedMandate {
  const { text, values } = readToml(file);
  const { principal, name, ...given } = values;
  const faults = misplacedKeys(values);
  if (name !== undefined)
    faults.push({ path: ["name"], message: "is taken from the file's own name; remove it" });
  const attempt = <T>(work: () => T, place: KeyPath = []) => {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof DealError)) throw error;
      // The only error that comes without a path is a change of policy for an existing intent.
      const issues =
        error.issues.length > 0
          ? error.issues
          : [{ path: ["policy"], message: `cannot change. ${error.message}` }];
      const isExplained = (issue: MandateIssue) =>
        faults.some((fault) => fault.path.every((key, at) => key === issue.path[at]));
      const placed = issues.map((issue) => ({ ...issue, path: [...place, ...issue.path] }));
      faults.push(
        ...placed.filter((issue) => !isExplained(issue)).map((issue) => withAdvice(issue, values)),
      );
      return undefined;
    }
  };

  // Check the rest even if the principal is invalid, so that all errors are reported at once.
  const owner = attempt(() => host.as(principal as string), ["principal"]) ?? host.as("nobody");
  const known = owner.intents().map(({ id }) => id);
  const intent = attempt(() =>
    owner.add({ ...normalized(given, text), name: path.basename(file) } as Mandate),
  );
  if (intent && faults.length === 0)
    return { principal: owner.name, intent, replaced: known.includes(intent.id) };

  const lineOf = lineFinder(text);
  const lines = faults
    .sort((one, other) => lineOf(one.path) - lineOf(other.path))
    .slice(0, MAX_FAULTS)
    .map(({ path, message }) => `${file}:${lineOf(path)}: ${oneLine(path.join("."))} ${message}`);
  throw new UserError(lines.map((line) => line.replace(/\.?$/, ".")).join("\n"));
}

const isTable = (value: unknown): value is TomlTable =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
const entriesOf = (value: unknown) => Object.entries(isTable(value) ? value : {});

function normalized(
  { networks, needs, facts, limits, ...rest }: TomlTable,
  source: string,
): TomlTable {
  const listed = (value: unknown) => (typeof value === "string" ? [value] : value);
  const asText = (value: unknown): unknown =>
    Array.isArray(value) && !value.flat(Infinity).some(isTable)
      ? value.map(asText).join(", ")
      : value;
  const plainFacts = Object.fromEntries(
    entriesOf(datesAsText(facts, source)).map(([name, value]) => [name, asText(value)]),
  );
  return {
    ...rest,
    networks: listed(networks),
    needs: listed(needs),
    facts: isTable(facts) ? plainFacts : facts,
    limits: datesAsText(limits, source),
  };
}

/**
 * Finds top-level keys written below a table header. TOML puts them in that table, so `may =
 * "discuss"` could silently become a fact.
 */
function misplacedKeys({ facts, limits }: TomlTable): MandateIssue[] {
  const below = (table: string[], entries: [string, unknown][], orElse = "") =>
    entries
      .filter(([key]) => KEYS.includes(key))
      .map(([key]) => ({
        path: [...table, key],
        message:
          `stands below [${table.join(".")}], and so is part of that table; ` +
          `move it above the first [table]${orElse}`,
      }));
  const isLimit = (value: unknown) => entriesOf(value).some(([key]) => LIMIT_KEYS.includes(key));
  return [
    ...below(
      ["facts"],
      entriesOf(facts).filter(([key]) => !MARKET_KEYS.includes(key)),
      ", or give the fact another name",
    ),
    ...below(
      ["limits"],
      entriesOf(limits).filter(([, value]) => !isLimit(value)),
    ),
    ...entriesOf(limits).flatMap(([term, limit]) => below(["limits", term], entriesOf(limit))),
  ];
}

function withAdvice(fault: MandateIssue, values: TomlTable): MandateIssue {
  const advice = adviceOn(fault, values);
  return { ...fault, message: advice ? `${fault.message}; ${advice}` : fault.message };
}

function adviceOn({ path, code }: MandateIssue, values: TomlTable): string | null {
  const [top = "", key = ""] = [path[0], path.at(-1)].map(String);
  const value = path.reduce<unknown>(
    (table, step) => (table as TomlTable | undefined)?.[step],
    values,
  );
  const isLimit = entriesOf(value).some(([inner]) => LIMIT_KEYS.includes(inner));
  if (isLimit && (top === "facts" || code === "unknown-key"))
    return "if it is a limit, move it below [limits]";
  if (code === "unknown-key")
    return nearestKey(key, top === "limits" && path.length > 1 ? LIMIT_KEYS : KEYS);
  if (code === "too-big") return "shorten it";
  if (value instanceof Date) return "check that the calendar has that day";
  const example = EXAMPLES.get(top);
  return example ? `write it like ${example}` : null;
}

/** Suggests the known key that is closest to an unknown one. */
function nearestKey(key: string, known: string[]): string {
  const typed = key.toLowerCase();
  const meant =
    known.find((one) => typed.startsWith(one.toLowerCase())) ?? closestMatch(typed, known);
  return `the nearest is ${meant}, and the keys here are ${known.join(", ")}`;
}
