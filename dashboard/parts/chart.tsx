import { type ReactNode, useLayoutEffect, useRef, useState } from "react";

type Scale = (value: number) => number;

interface ChartProps {
  /** A description of the chart, for screen readers. */
  label: string;
  height: number;
  /** The labelled points of the x axis. The first and last set its range. */
  xTicks: [value: number, text: string][];
  /** The values that the y axis must be tall enough to include. */
  values: number[];
  yText: (value: number) => string;
  children: (x: Scale, y: Scale) => ReactNode;
}

const MARGIN = { top: 12, right: 12, bottom: 24 };
const CHARACTER_WIDTH = 6.6;

/** An SVG chart as wide as its container. It draws the axes, and `children` draws the data. */
export function Chart({ label, height, xTicks, values, yText, children }: ChartProps) {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    observer.observe(box.current as Element);
    return () => observer.disconnect();
  }, []);

  const yTicks = roundTicks(Math.min(...values), Math.max(...values));
  const left = 14 + CHARACTER_WIDTH * Math.max(...yTicks.map((tick) => yText(tick).length));
  const x = scale(
    xTicks.map(([value]) => value),
    left,
    width - MARGIN.right,
  );
  const y = scale(yTicks, height - MARGIN.bottom, MARGIN.top);
  const anchor = (index: number) =>
    index === 0 ? "start" : index === xTicks.length - 1 ? "end" : "middle";
  return (
    <div ref={box} className="chart" style={{ height }}>
      {width > 0 && (
        <svg width={width} height={height} role="img" aria-label={label}>
          {yTicks.map((tick) => (
            <g key={tick}>
              <line
                className="rule"
                x1={left}
                x2={width - MARGIN.right}
                y1={y(tick)}
                y2={y(tick)}
              />
              <text x={left - 8} y={y(tick) + 4} textAnchor="end">
                {yText(tick)}
              </text>
            </g>
          ))}
          {xTicks.map(([value, text], index) => (
            <text key={value} x={x(value)} y={height - 4} textAnchor={anchor(index)}>
              {text}
            </text>
          ))}
          {children(x, y)}
        </svg>
      )}
    </div>
  );
}

function scale(ticks: number[], from: number, to: number): Scale {
  const [first = 0, last = 0] = [ticks[0], ticks.at(-1)];
  return (value) => from + ((value - first) / (last - first || 1)) * (to - from);
}

/** Picks a few round tick values that together cover the range from `low` to `high`. */
function roundTicks(low: number, high: number): number[] {
  const rough = high / 4 - low / 4 || Math.abs(high) / 4 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(15)));
}
