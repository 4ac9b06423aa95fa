// Makes a repeated click act once. By the time of the second click, another control may be under
// the pointer, so the guard is on the place and not on the button.

const REPEAT_MS = 800;
const SAME_PLACE_PX = 8;

let last: { x: number; y: number; at: number; acted: boolean } | null = null;

/** Says that the current click has acted, so that one which repeats it reaches nothing. */
export function ignoreRepeatedClick(): void {
  if (last) last.acted = true;
}

function onClick(event: MouseEvent): void {
  // A click made with the keyboard has no place.
  if (event.detail === 0) return;
  const { clientX: x, clientY: y, timeStamp: at } = event;
  const repeats =
    last?.acted === true &&
    at - last.at < REPEAT_MS &&
    Math.hypot(x - last.x, y - last.y) < SAME_PLACE_PX;
  last = { x, y, at, acted: repeats };
  if (!repeats) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", onClick, { capture: true });
addEventListener("input", () => (last = null), { capture: true });
