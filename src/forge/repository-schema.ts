import * as z from "zod";
import type { ForgeRepository } from "./forge.ts";

/** GitHub and Gitea describe a repository in the same way. */
export const repositorySchema = z
  .object({ full_name: z.string(), html_url: z.string(), default_branch: z.string() })
  .transform(
    (raw): ForgeRepository => ({
      name: raw.full_name,
      url: raw.html_url,
      defaultBranch: raw.default_branch,
    }),
  );
