// The form for an agent's questions about one deal. A yes-or-no question is answered without typing.
import type { DealNeed } from "../../src/deals/side.ts";
import { dealName } from "../../src/views/deals/notices.ts";
import { actAs } from "../data/actions.ts";
import { useSignal } from "../data/signal.ts";
import { useKept } from "../data/use-kept.ts";
import { ActionButton, useSingleFlight } from "../parts/forms.tsx";
import { to } from "../routes.ts";
import { type Answers, heldAnswers, hold, release } from "./held-answers.ts";

type Asked = Extract<DealNeed, { kind: "answer" }>;
export type Question = Asked["questions"][number];

const CHOICES = { yes: "Yes", no: "No" };

export const topicOf = (principal: string, { deal, intent }: Question) => ({
  text: deal ? dealName(deal) : intent,
  href: deal ? to.deals(principal, deal.id) : to.deals(principal),
});

/** A batch is answered whole, so one deal's answers are held until the other deals have theirs. */
export function QuestionsForm({ principal, asked }: { principal: string; asked: Asked }) {
  const { questions, batch, version } = asked;
  const held = useSignal(heldAnswers);
  const isOwn = ({ id }: Question) => questions.some((one) => one.id === id);
  const unanswered = batch.filter((one) => !isOwn(one) && !(one.id in held));
  const isHeld = unanswered.length > 0 && questions.every(({ id }) => id in held);

  async function give(given: Answers): Promise<boolean> {
    if (unanswered.length > 0) {
      hold(given);
      return true;
    }
    const answers = Object.fromEntries(batch.map(({ id }) => [id, given[id] ?? held[id] ?? ""]));
    const isDone = await actAs(principal, { act: "answer", answers, version });
    if (isDone) release(batch);
    return isDone;
  }

  const others = batch.filter((one) => !isOwn(one)).map((one) => topicOf(principal, one));
  const links = [...new Map(others.map(({ text, href }) => [text, href]))];
  return (
    <>
      {isHeld ? <Held questions={questions} answers={held} /> : <Form asked={asked} send={give} />}
      {links.length > 0 && (
        <p className="quiet linking">
          Your agent also asks about{" "}
          {links.map(([text, href], place) => (
            <span key={text}>
              {place > 0 && " and "}
              <a href={href}>{text}</a>
            </span>
          ))}
          . The answers are sent together, once you have given them all.
        </p>
      )}
    </>
  );
}

function Held({ questions, answers }: { questions: Question[]; answers: Answers }) {
  async function change() {
    release(questions);
    return true;
  }
  return (
    <>
      {questions.map(({ id, text }) => (
        <p key={id} className="words">
          {text} <b>{answers[id]}</b>
        </p>
      ))}
      <div className="buttons">
        <ActionButton act={change}>Change answer</ActionButton>
        <span role="status">Not sent yet.</span>
      </div>
    </>
  );
}

function Form({ asked, send }: { asked: Asked; send(given: Answers): Promise<boolean> }) {
  const { questions, key } = asked;
  const [answers, setAnswers] = useKept<Answers>(`answers ${key}`, {});
  const { busy, run } = useSingleFlight();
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
  question: Question;
  answer: string;
  onChange(answer: string): void;
}

function Field({ question, answer, onChange }: FieldProps) {
  const { id, text, yesOrNo } = question;
  if (yesOrNo)
    return (
      <fieldset className="yes-or-no">
        <legend className="words">{text}</legend>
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
        {text}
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
