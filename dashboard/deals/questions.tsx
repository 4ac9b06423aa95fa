// The form for an agent's questions. A yes-or-no question is answered without typing.
import type { DealNeed } from "../../src/deals/side.ts";
import { dealName } from "../../src/views/deals/notices.ts";
import { actAs } from "../data/actions.ts";
import { useKept } from "../data/use-kept.ts";
import { ActionButton, useSingleFlight } from "../parts/forms.tsx";

type Asked = Extract<DealNeed, { kind: "answer" }>;
type Answers = Record<string, string>;

const CHOICES = { yes: "Yes", no: "No" };

export const topicOf = ({ deal, intent }: Asked["questions"][number]) =>
  deal ? dealName(deal) : intent;

export function QuestionsForm({ principal, asked }: { principal: string; asked: Asked }) {
  const { questions, version } = asked;
  const [answers, setAnswers] = useKept<Answers>(`answers ${version}`, {});
  const { busy, run } = useSingleFlight();
  const send = (given: Answers) => actAs(principal, { act: "answer", answers: given, version });
  const [first, second] = questions;
  if (first?.yesOrNo && !second)
    return (
      <>
        <p className="words">{first.text}</p>
        <div className="buttons">
          {Object.entries(CHOICES).map(([answer, label]) => (
            <ActionButton key={answer} act={() => send({ [first.id]: answer })}>
              {label}
            </ActionButton>
          ))}
        </div>
      </>
    );
  return (
    <form
      className="compose"
      onSubmit={(event) => {
        event.preventDefault();
        void run(() => send(answers));
      }}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
        if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.requestSubmit();
      }}
    >
      {questions.map((question) => (
        <Field
          key={question.id}
          question={question}
          namesTopic={second !== undefined}
          answer={answers[question.id] ?? ""}
          onChange={(answer) => setAnswers({ ...answers, [question.id]: answer })}
        />
      ))}
      <div className="buttons">
        <button type="submit" className="primary" aria-busy={busy} title="Ctrl+Enter">
          {second ? "Answer all" : "Answer"}
        </button>
      </div>
    </form>
  );
}

interface FieldProps {
  question: Asked["questions"][number];
  namesTopic: boolean;
  answer: string;
  onChange(answer: string): void;
}

function Field({ question, namesTopic, answer, onChange }: FieldProps) {
  const { id, text, yesOrNo } = question;
  const words = (
    <>
      {namesTopic && <span className="quiet topic">About {topicOf(question)}</span>}
      {text}
    </>
  );
  if (yesOrNo)
    return (
      <fieldset className="yes-or-no">
        <legend className="words">{words}</legend>
        {Object.entries(CHOICES).map(([value, label]) => (
          <label key={value}>
            <input
              type="radio"
              name={id}
              required
              checked={answer === value}
              onChange={() => onChange(value)}
            />
            {label}
          </label>
        ))}
      </fieldset>
    );
  return (
    <div>
      <label className="words" htmlFor={id}>
        {words}
      </label>
      <textarea
        id={id}
        rows={2}
        required
        placeholder="Your answer"
        value={answer}
        onChange={({ target }) => onChange(target.value)}
      />
    </div>
  );
}
