// Decides whether an issue may become a step. Only people who may push can give agents work, so one
// of them must have written the issue, or labelled it as it now reads.
import { ForgeError } from "../../forge/errors.ts";
import type { Forge, Issue, Login } from "../../forge/forge.ts";

/** Returns a function that says why an issue cannot be trusted, or null if it can. */
export function trustChecker(forge: Forge, label: string) {
  const answers = new Map<Login, Promise<boolean>>();
  function mayPush(login: Login): Promise<boolean> {
    const answer = answers.get(login) ?? forge.mayPush(login);
    answers.set(login, answer);
    return answer;
  }

  async function objectionTo({ number, author }: Issue): Promise<string | null> {
    if (await mayPush(author)) return null;
    const { labelled, edited } = await forge.history(number, label);
    const lead = `${author ?? "its author"} may not push`;
    const relabel = "Someone who may push must read it, take the label off and apply it again.";
    if (!labelled) return `${lead}, and ${forge.name} does not say who labelled it. ${relabel}`;
    if (!(await mayPush(labelled.by)))
      return `it was neither written nor labelled by someone who may push. ${relabel}`;
    // Times are in whole seconds, so an edit in the same second may have come after the label.
    if (!edited || edited.at < labelled.at) return null;
    return edited.by
      ? `${lead}, and ${edited.by} has edited it since it was labelled. ${relabel}`
      : `${lead}, and ${forge.name} does not show that it is unchanged since it was labelled. Read it, and copy it into an issue of your own.`;
  }

  return (issue: Issue) =>
    objectionTo(issue).catch((error) => {
      const isWithheld =
        error instanceof ForgeError && ["forbidden", "not-found"].includes(error.kind);
      if (!isWithheld) throw error;
      return `proctor cannot tell whether someone who may push wrote or labelled it. ${error.message}`;
    });
}
