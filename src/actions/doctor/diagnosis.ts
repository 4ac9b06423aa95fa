// One line of what `doctor` reports.
import { codeOf, messageOf, UserError } from "../../errors.ts";
import { SetupError } from "../../worktree/provisioner.ts";

export interface Diagnosis {
  topic: string;
  /** Only a `problem` keeps a run from starting. */
  status: "ok" | "warning" | "problem";
  /** What was found. For a warning or a problem, this also says what to do. */
  detail: string;
}

export const ok = (topic: string, detail: string): Diagnosis => ({ topic, status: "ok", detail });
export const warning = (topic: string, detail: string): Diagnosis => ({
  topic,
  status: "warning",
  detail,
});
export const problem = (topic: string, detail: string): Diagnosis => ({
  topic,
  status: "problem",
  detail,
});

/**
 * Runs `look`. If it throws an error that would also stop a run, that error becomes the diagnosis.
 */
export async function examine(
  topic: string,
  look: () => Promise<Diagnosis[]> | Diagnosis[],
  asFinding = problem,
): Promise<Diagnosis[]> {
  try {
    return await look();
  } catch (error) {
    if (!(error instanceof UserError || error instanceof SetupError || codeOf(error))) throw error;
    return [asFinding(topic, messageOf(error))];
  }
}
