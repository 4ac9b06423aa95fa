// Resumes a stopped run from the page, after saying what it will be started with.
import type { LentEnvironment } from "../../src/config/credential-names.ts";
import { few } from "../../src/text/clip.ts";
import { post, type Resumable } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { ActionButton } from "../parts/forms.tsx";

/** What a person should know before the run is resumed. */
export function useResumeTerms({ run, root, command }: Resumable): string {
  const { data } = useData<Omit<LentEnvironment, "env">>(api.run(run, "resume"));
  const { withheld = [], missing = [] } = data ?? {};
  const list = (names: string[]) => few(names, 10).join(", ");
  const less = withheld.length > 0 ? `, without ${list(withheld)}` : "";
  const lack = `\n\nThe run was started with ${list(missing)}, which this server does not have. If it needs that, type the command yourself.`;
  return `This runs, in ${root}:\n\`${command}\`\n\nIt gets the environment of \`proctor serve\`${less}.${missing.length > 0 ? lack : ""}`;
}

export function ResumeButton(props: Resumable & { label?: string }) {
  const { run, version, label = "Resume run" } = props;
  const terms = useResumeTerms(props);
  return (
    <ActionButton isHarmless confirm={terms} act={() => post(api.run(run, "resume"), { version })}>
      {label}
    </ActionButton>
  );
}
