// Resumes a stopped run from the page, after saying what it will be started with.
import type { LentEnvironment } from "../../src/config/credential-names.ts";
import type { ReachedCap } from "../../src/rules/availability.ts";
import { few } from "../../src/text/clip.ts";
import { post, type Resumable } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { ActionButton } from "../parts/forms.tsx";

const CAP_FORMS = { "max-cost": "US dollars", "max-tokens": "tokens", "max-time": "90m or 8h" };

type Reply = Omit<LentEnvironment, "env"> & { caps: ReachedCap[] };

/** What a person should know before the run is resumed, and the caps that it has reached. */
export function useResumeTerms({ run, root, command }: Resumable) {
  const { data } = useData<Reply>(api.run(run, "resume"));
  const { withheld = [], missing = [], caps = [] } = data ?? {};
  const list = (names: string[]) => few(names, 10).join(", ");
  const less = withheld.length > 0 ? `, without ${list(withheld)}` : "";
  const lack = `\n\nThe run was started with ${list(missing)}, which this server does not have. If it needs that, type the command yourself.`;
  const terms = `This runs, in ${root}:\n\`${command}\`\n\nIt gets the environment of \`proctor serve\`${less}.${missing.length > 0 ? lack : ""}`;
  return { terms, caps };
}

export function ResumeButton(props: Resumable & { label?: string }) {
  const { run, version, label = "Resume run" } = props;
  const { terms, caps } = useResumeTerms(props);
  const fields = caps.map(({ key, spent, cap }) => (
    <label key={key} className="stack">
      It has spent {spent}, and its {key} is {cap}. No agent starts unless you raise that to:
      <input name={key} placeholder={CAP_FORMS[key]} />
    </label>
  ));
  return (
    <ActionButton
      isHarmless
      confirm={terms}
      fields={fields}
      act={(typed) => post(api.run(run, "resume"), { version, caps: typed })}
    >
      {label}
    </ActionButton>
  );
}
