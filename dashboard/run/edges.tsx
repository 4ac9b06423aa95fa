import { useEffect, useRef, useState } from "react";
import type { Edge } from "./graph-layout.ts";

/** Draws arrows between the `data-node` elements of the parent, from their measured positions. */
export function Edges({ edges }: { edges: Edge[] }) {
  const svg = useRef<SVGSVGElement>(null);
  const [path, setPath] = useState("");

  useEffect(() => {
    const frame = svg.current?.parentElement as HTMLElement;
    const observer = new ResizeObserver(() => {
      const origin = frame.getBoundingClientRect();
      const elements = new Map(
        [...frame.querySelectorAll<HTMLElement>("[data-node]")].map((one) => [
          one.dataset.node,
          one,
        ]),
      );
      const place = (name: string) => {
        const { x, y, width, height } = (elements.get(name) ?? frame).getBoundingClientRect();
        return new DOMRect(x - origin.x, y - origin.y, width, height);
      };
      setPath(edges.map(([from, to]) => arrow(place(from), place(to))).join(""));
    });
    observer.observe(frame);
    return () => observer.disconnect();
  }, [edges]);

  return (
    <svg ref={svg} className="edges" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

function arrow(from: DOMRect, to: DOMRect): string {
  if (to.top >= from.bottom) {
    const [x1, x2] = ends(from.left, from.right, to.left, to.right);
    const middle = (from.bottom + to.top) / 2;
    return `M${x1} ${from.bottom}C${x1} ${middle} ${x2} ${middle} ${x2} ${to.top - 1}m-3.5-4l3.5 4l3.5-4`;
  }
  const [y1, y2] = ends(from.top, from.bottom, to.top, to.bottom);
  const middle = (from.right + to.left) / 2;
  return `M${from.right} ${y1}C${middle} ${y1} ${middle} ${y2} ${to.left - 1} ${y2}m-4-3.5l4 3.5l-4 3.5`;
}

/**
 * Picks where an arrow starts and ends along one axis. It is straight if one node's extent contains
 * the other's, and otherwise joins their centres.
 */
function ends(start1: number, end1: number, start2: number, end2: number): [number, number] {
  const [middle1, middle2] = [(start1 + end1) / 2, (start2 + end2) / 2];
  if (start1 >= start2 && end1 <= end2) return [middle1, middle1];
  return start2 >= start1 && end2 <= end1 ? [middle2, middle2] : [middle1, middle2];
}
