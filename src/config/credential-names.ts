// A run records the names of the credentials that it was started with, and never their values.
// Another process that resumes or merges it can then keep its own credentials to itself.
import type { StoredRunOptions } from "../rules/facts.ts";
import { SECRET_NAME } from "../text/secrets.ts";

/** The variables of `env` that hold a credential, or say where one is sent. */
export function credentialNames(env: NodeJS.ProcessEnv): string[] {
  return Object.keys(env)
    .filter((name) => env[name] && (SECRET_NAME.test(name) || name.endsWith("_BASE_URL")))
    .sort();
}

export interface LentEnvironment {
  env: NodeJS.ProcessEnv;
  /** Credentials of this process that the run was not started with, and so does not get. */
  withheld: string[];
  /** Credentials that the run was started with, and that this process does not have. */
  missing: string[];
}

/** What of `own` a run gets. One that recorded no names, as in store 0.1.0, gets all of it. */
export function environmentFor(
  options: StoredRunOptions | null,
  own: NodeJS.ProcessEnv,
): LentEnvironment {
  const present = credentialNames(own);
  const original = options?.credentialNames ?? present;
  const withheld = present.filter((name) => !original.includes(name));
  return {
    env: Object.fromEntries(Object.entries(own).filter(([name]) => !withheld.includes(name))),
    withheld,
    missing: original.filter((name) => !present.includes(name)),
  };
}
