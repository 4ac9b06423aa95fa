// A list of cards in which nothing moves under the pointer.
import { Children, isValidElement, type ReactNode, useEffect, useRef, useState } from "react";

/** How long the list keeps still after the pointer has left. A finger leaves at every tap. */
const LINGER_MS = 1000;

/**
 * While the pointer is over the list, a card that leaves is replaced by a gap of its own height,
 * and new cards join at the end. Give each card a key that changes when it asks something else.
 */
export function SteadyList({ children }: { children: ReactNode }) {
  const cards = new Map(
    Children.toArray(children)
      .filter(isValidElement)
      .map((card) => [String(card.key), card]),
  );
  const [isHeld, setHeld] = useState(false);
  const release = useRef<number>(undefined);
  const shown = useRef<string[]>([]);
  const keys = [...new Set([...(isHeld ? shown.current : []), ...cards.keys()])];
  useEffect(() => {
    shown.current = keys;
  });

  function hold() {
    clearTimeout(release.current);
    setHeld(true);
  }
  function letGo() {
    release.current = window.setTimeout(() => setHeld(false), LINGER_MS);
  }

  return (
    <div className="stack steady" onPointerMove={hold} onPointerDown={hold} onPointerLeave={letGo}>
      {keys.map((key) => (
        <Slot key={key}>{cards.get(key)}</Slot>
      ))}
    </div>
  );
}

function Slot({ children }: { children: ReactNode }) {
  const slot = useRef<HTMLDivElement>(null);
  const gap = useRef<number>(undefined);
  // Measured before this render removes the card.
  gap.current = children
    ? undefined
    : (gap.current ?? slot.current?.getBoundingClientRect().height);
  return (
    <div ref={slot} className={children ? undefined : "gap quiet"} style={{ height: gap.current }}>
      {children ?? "This no longer waits for you."}
    </div>
  );
}
