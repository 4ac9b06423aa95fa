import { type CommandContext, withCommandContext } from "../context/command-context.ts";

/** Opens the store and the repository that this folder is in, for the length of one command. */
export function inRepository<T>(
  plan: string | undefined,
  command: (context: CommandContext) => Promise<T> | T,
): Promise<T> {
  return withCommandContext(process.cwd(), process.env, (context) => command({ ...context, plan }));
}
