import type { About, DialogueEntry } from "@proctor/negotiation";
import { dealName, speakerOf } from "../../src/views/deals/notices.ts";
import { actAs } from "../data/actions.ts";
import { formatDateTime } from "../parts/format.tsx";
import { MessageForm } from "../parts/forms.tsx";
import { numbered, Panel } from "../parts/layout.tsx";
import { to } from "../routes.ts";

interface ConversationProps {
  principal: string;
  dialogue: DialogueEntry[];
  /** What a new message is about. Null if no agent would act on one. */
  about: (About & { version: string }) | null;
}

/** What a principal and their agent have said to each other, and a box to say more. */
export function Conversation({ principal, dialogue, about }: ConversationProps) {
  if (dialogue.length === 0 && !about) return null;
  const label = about?.deal ? "Tell your agent, about this deal" : "Tell your agent";
  return (
    <Panel title="You and your agent">
      <ol className="talk">
        {numbered(dialogue).map(([place, entry]) => (
          <li key={place} className={entry.author === "principal" ? "mine" : "theirs"}>
            <p className="quiet">
              <b>{speakerOf(entry)}</b>
              {entry.deal && (
                <>
                  , about <a href={to.deals(principal, entry.deal.id)}>{dealName(entry.deal)}</a>
                </>
              )}{" "}
              · {formatDateTime(entry.at)}
            </p>
            <p className="words">{entry.text}</p>
          </li>
        ))}
      </ol>
      {about && (
        <MessageForm
          fields={[{ id: `${principal} ${about.deal ?? about.intent}`, label }]}
          verb="Tell"
          send={(text) => actAs(principal, { act: "tell", text, ...about })}
        >
          <span className="quiet">A message alone changes no limit and ends no deal.</span>
        </MessageForm>
      )}
    </Panel>
  );
}
