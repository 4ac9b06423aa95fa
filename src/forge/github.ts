// Reads and writes GitHub pull requests through the `gh` command.
import * as z from "zod";
import { UserError } from "../errors.ts";
import { oneLine } from "../text/clip.ts";
import type { CommandRunner } from "./run-command.ts";

const account = z.object({ login: z.string() });
const repositorySchema = z.object({
  owner: account,
  defaultBranchRef: z.object({ name: z.string() }),
});
const pullSchema = z.object({
  url: z.string(),
  isDraft: z.boolean(),
  body: z.string(),
  headRepositoryOwner: account.nullable(),
});

export const sameAccount = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

export class GitHub {
  readonly #run: CommandRunner;

  constructor(run: CommandRunner) {
    this.#run = run;
  }

  /** The GitHub repository that pull requests from this checkout go to. */
  repository() {
    return this.#query(
      repositorySchema,
      "repo",
      "view",
      "--json",
      Object.keys(repositorySchema.shape).join(),
    );
  }

  /**
   * Finds a branch's open pull request. The owner must match too, as any fork may use the same
   * name.
   */
  async openPull(owner: string, branch: string) {
    const flags = [
      `--head=${branch}`,
      "--state=open",
      "--json",
      Object.keys(pullSchema.shape).join(),
    ];
    const pulls = await this.#query(z.array(pullSchema), "pr", "list", ...flags);
    return pulls.find(({ headRepositoryOwner }) =>
      sameAccount(headRepositoryOwner?.login ?? "", owner),
    );
  }

  /** Opens a pull request, and resolves to its URL. */
  create(pull: {
    head: string;
    base: string;
    title: string;
    body: string;
    isDraft: boolean;
  }): Promise<string> {
    const flags = [
      `--head=${pull.head}`,
      `--base=${pull.base}`,
      `--title=${pull.title}`,
      "--body-file=-",
    ];
    return this.#run(
      "gh",
      ["pr", "create", ...flags, ...(pull.isDraft ? ["--draft"] : [])],
      pull.body,
    );
  }

  async setBody(url: string, body: string): Promise<void> {
    await this.#run("gh", ["pr", "edit", url, "--body-file=-"], body);
  }

  async setDraft(url: string, isDraft: boolean): Promise<void> {
    await this.#run("gh", ["pr", "ready", url, ...(isDraft ? ["--undo"] : [])]);
  }

  async #query<Answer>(schema: z.ZodType<Answer>, ...args: string[]): Promise<Answer> {
    const printed = await this.#run("gh", args);
    try {
      return schema.parse(JSON.parse(printed));
    } catch (cause) {
      throw new UserError(
        `gh ${args.slice(0, 2).join(" ")} gave an answer that proctor cannot read: ${oneLine(printed)}`,
        { cause },
      );
    }
  }
}
