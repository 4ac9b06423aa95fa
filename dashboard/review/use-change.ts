// Fetches a run's change, and holds it still while the branch moves on.
import { useRef, useState } from "react";
import type { RunChange } from "../../src/queries/change.ts";
import type { RunDetail } from "../../src/queries/run.ts";
import { api } from "../data/api.ts";
import { type Loaded, useData } from "../data/use-data.ts";

/**
 * New commits are shown only when the reader calls `catchUp`, which is null while there are none.
 * So no line moves while it is being read, and what is merged is what was on the screen.
 */
export function useChange(run: RunDetail): Loaded<RunChange> & { catchUp: (() => void) | null } {
  const stamp = [run.base, run.tip, ...Object.values(run.proofs)].join(" ");
  const [asked, setAsked] = useState(stamp);
  const loaded = useData<RunChange>(api.run(run.run, "change", { at: asked }), "never");
  const last = useRef(loaded.data);
  last.current = loaded.data ?? last.current;
  const change = last.current;

  const hasMoved = change && (change.tip !== run.tip || change.base !== run.base);
  const wouldMoveLines = hasMoved && change.files.length > 0;
  if (asked !== stamp && loaded.data && !wouldMoveLines) setAsked(stamp);
  const catchUp = asked !== stamp && wouldMoveLines ? () => setAsked(stamp) : null;
  return { data: change, error: loaded.error, catchUp };
}
