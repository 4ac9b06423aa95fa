// Answers that wait for the rest of their batch, by question id. They outlast a reload of the page.
import { Signal } from "../data/signal.ts";

export type Answers = Record<string, string>;

const ITEM = "proctor-held-answers";

export const heldAnswers = new Signal<Answers>(JSON.parse(sessionStorage.getItem(ITEM) ?? "{}"));
heldAnswers.subscribe(() => sessionStorage.setItem(ITEM, JSON.stringify(heldAnswers.get())));

export const hold = (answers: Answers) => heldAnswers.set({ ...heldAnswers.get(), ...answers });

export function release(questions: { id: string }[]): void {
  const held = Object.entries(heldAnswers.get());
  heldAnswers.set(
    Object.fromEntries(held.filter(([id]) => !questions.some((one) => one.id === id))),
  );
}
