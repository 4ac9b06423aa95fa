// The variables that a worktree adds to the user's: its ports, its container project, and `[env]`.
import { UserError } from "../../errors.ts";
import { grouped } from "../../text/clip.ts";
import { sha256 } from "../../text/hash.ts";

const MAX_EXPANDED_LENGTH = 100_000;
const NAME = String.raw`[A-Za-z_]\w*`;
/** Matches `$$`, `$NAME`, `${NAME}`, `${NAME:-default}` and `$((NAME + 1))`. */
const REFERENCE = new RegExp(
  String.raw`\$(?:\$|(${NAME})|\{(${NAME})(?::-([^{}]*))?\}|\(\( *\$?(${NAME}) *\+ *(\d+) *\)\))`,
  "g",
);

interface VariableSource {
  worktree: string;
  port: number;
  /** The table `[env]`. */
  declared: Record<string, string>;
}

/**
 * A value in `[env]` may name any other, in any order. One that names itself, as `PATH` often does,
 * gets the inherited value.
 */
export function worktreeVariables(
  { worktree, port, declared }: VariableSource,
  inherited: NodeJS.ProcessEnv,
): Record<string, string> {
  const own = {
    PROCTOR_PORT: String(port),
    COMPOSE_PROJECT_NAME: `proctor-${sha256(worktree).slice(0, 12)}`,
  };
  const values = new Map(Object.entries({ ...inherited, ...own, PWD: worktree }));
  const unexpanded = new Map(Object.entries(declared));

  const lookUp = (name: string): string => {
    const template = unexpanded.get(name);
    if (template !== undefined) {
      unexpanded.delete(name);
      values.set(name, expand(name, template, lookUp));
    }
    return values.get(name) ?? "";
  };
  return { ...own, ...Object.fromEntries(Object.keys(declared).map((key) => [key, lookUp(key)])) };
}

function expand(key: string, template: string, lookUp: (name: string) => string): string {
  const refuse = (why: string) => new UserError(`proctor.toml: env.${key} ${why}.`);
  let length = template.length;
  return template.replace(REFERENCE, (whole, bare, braced, fallback, addend, amount) => {
    if (whole === "$$") return "$";
    const value = lookUp(bare ?? braced ?? addend) || (fallback ?? "");
    length += value.length - whole.length;
    if (length > MAX_EXPANDED_LENGTH)
      throw refuse(`must expand to at most ${grouped(MAX_EXPANDED_LENGTH)} characters`);
    if (addend === undefined) return value;
    if (!/^\d+$/.test(value)) throw refuse(`adds to ${addend}, which must be a whole number`);
    return String(Number(value) + Number(amount));
  });
}

/**
 * Adds a worktree's variables to the environment `env` of one process. A variable that differs from
 * the `inherited` one was set for that very process, and stays.
 */
export function withVariables(
  env: NodeJS.ProcessEnv,
  variables: Record<string, string> = {},
  inherited: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const added = Object.entries(variables).filter(([name]) => env[name] === inherited[name]);
  return { ...env, ...Object.fromEntries(added) };
}
