// Resumes a stopped run from the page, after saying what it will be started with.
import type { LentEnvironment } from "../../src/config/credential-names.ts";
import type { ReachedCap } from "../../src/rules/availability.ts";
import { few } from "../../src/text/clip.ts";
import { post, type Resumable } from "../data/actions.ts";
import { api } from "../data/api.ts";
import { useData } from "../data/use-data.ts";
import { ActionButton } from "../parts/forms.tsx";
import { Await, Prose } from "../parts/layout.tsx";

const CAP_FORMS = { "max-cost": "US dollars", "max-tokens": "tokens", "max-time": "90m or 8h" };

type Reply = Omit<LentEnvironment, "env"> & { caps: ReachedCap[] };

export const commandText = ({ root, command }: Resumable) =>
  `This runs, in ${root}:\n\`${command}\``;

function environmentText({ withheld, missing }: Reply): string {
  const list = (names: string[]) => few(names, 10).join(", ");
  const less = withheld.length > 0 ? `, without ${list(withheld)}` : "";
  const lack = `\n\nThe run was started with ${list(missing)}, which this server does not have. If it needs that, type the command yourself.`;
  return `It gets the environment of \`proctor serve\`${less}.${missing.length > 0 ? lack : ""}`;
}

/** The environment that a resumed run would get and, with `asksForCaps`, the caps it has reached. */
export function ResumeTerms({ run, asksForCaps }: { run: string; asksForCaps?: boolean }) {
  return (
    <Await loaded={useData<Reply>(api.run(run, "resume"))}>
      {(reply) => (
        <>
          <Prose>{environmentText(reply)}</Prose>
          {asksForCaps &&
            reply.caps.map(({ key, spent, cap }) => (
              <label key={key} className="stack">
                It has spent {spent}, and its {key} is {cap}. No agent starts unless you raise that
                to:
                <input name={key} placeholder={CAP_FORMS[key]} />
              </label>
            ))}
        </>
      )}
    </Await>
  );
}

export function ResumeButton(props: Resumable & { label?: string }) {
  const { run, version, label = "Resume run" } = props;
  return (
    <ActionButton
      isHarmless
      confirm={commandText(props)}
      fields={<ResumeTerms run={run} asksForCaps />}
      act={(typed) => post(api.run(run, "resume"), { version, caps: typed })}
    >
      {label}
    </ActionButton>
  );
}
