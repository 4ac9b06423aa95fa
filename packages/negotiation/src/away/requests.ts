// The schemas of all requests and replies between a guest and the host of a network. None has a
// field for a brief, limit, fact or question, so those cannot leak.
import * as z from "zod";
import { BOUNDS } from "../bounds.ts";
import type { Deal } from "../model.ts";
import { id, move, name, networks, policy, queries, side, text, words } from "../schemas.ts";

const count = z.int().min(0);
const session = z.int().min(1).max(BOUNDS.sessions);
const intent = words(BOUNDS.intent);
const state = z.enum(["active", "paused", "closed"]);
const ask = <Op extends string, Shape extends z.ZodRawShape>(op: Op, shape: Shape) =>
  z.object({ op: z.literal(op), ...shape });

// Machines of different releases must understand each other. Each ignores a field that it does not
// know, but rejects an unknown `op`, so later additions are optional fields.
const flag = z.boolean().optional();

export const request = z.discriminatedUnion("op", [
  ask("hello", {}),
  ask("publish", { id, intent, policy, networks, side: side.nullish(), looking: flag }),
  ask("unlist", { id, state }),
  ask("search", { intent: id, queries, newFirst: flag }),
  ask("changes", { since: count }),
  ask("open", { intent: id, other: id, session }),
  ask("move", { deal: id, turns: count, move }),
  ask("retract", { deal: id, turns: count }),
  // The deal's revision identifies one acceptance, so that a late answer cannot confirm a newer
  // one.
  ask("confirm", { deal: id, turns: count, revision: count, stands: z.boolean() }),
  ask("approve", { deal: id, hash: text(64), hires: flag }),
  ask("end", { deal: id }),
  ask("done", { deal: id, verified: flag }),
]);
export type GuestRequest = z.output<typeof request>;

/** Tells a host that work has begun under a deal, by repeating our approval with a flag. */
export function hireRequest({ id: deal, agreement }: Deal): GuestRequest {
  return { op: "approve", deal, hash: agreement?.hash ?? "", hires: true };
}

/** The reply to `hello`. `intents` lists the guest's intents at the host that are not closed. */
export const greeting = z.object({
  principal: name,
  networks,
  intents: z.array(id).max(BOUNDS.guestIntentsEver),
});
export type Greeting = z.output<typeof greeting>;

const candidate = z.object({ id, principal: name, intent });
export const found = z.object({ candidates: z.array(candidate).max(BOUNDS.candidates) });

const publicDeal = z.object({
  intent: id,
  counterpart: candidate,
  session,
  youOpen: z.boolean(),
  turns: z.array(move).max(BOUNDS.turns),
  /** An acceptance waits for the opener's confirmation. */
  confirming: z.boolean(),
  ending: text(BOUNDS.message).nullable(),
  theyApproved: z.boolean(),
  youHire: flag,
  theyHire: flag,
  done: z.boolean(),
  revision: count,
});
export type PublicDeal = z.output<typeof publicDeal>;
export const changes = z.object({
  deals: z.array(publicDeal).max(BOUNDS.dealsPerPage),
  more: z.boolean(),
});

/** The reply to a request that writes. `later` means that the other side is held, so try again. */
export const requestResult = z.object({
  outcome: z.enum(["recorded", "pending", "later", "stale", "refused"]),
  cause: text(BOUNDS.message).optional(),
});
export type RequestResult = z.output<typeof requestResult>;
