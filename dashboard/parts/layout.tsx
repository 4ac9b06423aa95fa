// The components that the pages are laid out with.

import { Fragment, type ReactNode } from "react";
import { connection } from "../data/changes.ts";
import { useSignal } from "../data/signal.ts";
import type { Loaded } from "../data/use-data.ts";

import type { Variant } from "./status.tsx";

/** Renders `children` once the data has loaded, with a loading note before and any error above. */
export function Await<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children: (data: T) => ReactNode;
}) {
  const { data } = loaded;
  // The top of the page already says that it is not live. A second notice would move the page.
  const isLost = useSignal(connection) === "lost";
  const error = isLost && data !== undefined ? undefined : loaded.error;
  return (
    <>
      {error && (
        <p className="callout failed" role="alert">
          {error}
        </p>
      )}
      {data === undefined ? !error && <p className="quiet loading">Loading…</p> : children(data)}
    </>
  );
}

interface HeadingProps {
  title: string;
  /** Links to the pages above this one. */
  breadcrumbs?: [label: string, href: string][];
  status?: ReactNode;
  about?: ReactNode;
  children?: ReactNode;
}

export function Heading({ title, breadcrumbs = [], status, about, children }: HeadingProps) {
  return (
    <div className="heading">
      <div>
        <div className="title">
          {breadcrumbs.map(([label, href]) => (
            <a key={href} className="crumb" href={href}>
              {label}
            </a>
          ))}
          <h1>{title}</h1>
          {status}
        </div>
        {about && <p className="quiet">{about}</p>}
      </div>
      {children && <div className="buttons">{children}</div>}
    </div>
  );
}

export function Panel({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function StatCard({
  label,
  value,
  children,
}: {
  label: string;
  value: ReactNode;
  children?: ReactNode;
}) {
  return (
    <section className="panel figure" aria-label={label}>
      <h2>{label}</h2>
      <p className="value">{value}</p>
      {children}
    </section>
  );
}

/**
 * A paragraph whose `backticked` parts are shown as code. No other markup is interpreted. `callout`
 * highlights it in the colour of a status.
 */
export function Prose({ children, callout }: { children: string; callout?: Variant }) {
  return (
    <p className={callout ? `words callout ${callout}` : "words"}>
      {numbered(children.split(/(?<!`)`([^`\n]+)`(?!`)/)).map(([place, part]) =>
        place % 2 === 0 ? <code key={place}>{part}</code> : part,
      )}
    </p>
  );
}

export function Empty({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** A list of names and values. Entries without a value are left out. */
export function DescriptionList({ of }: { of: [name: string, value: ReactNode][] }) {
  return (
    <dl className="facts">
      {of
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd className="words">{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

interface SegmentedControlProps<T> {
  label: string;
  options: [value: T, text: ReactNode][];
  value: T;
  onChange: (value: T) => void;
}

export function SegmentedControl<T extends string | number>({
  label,
  options,
  value,
  onChange,
}: SegmentedControlProps<T>) {
  return (
    <fieldset className="choice" aria-label={label}>
      {options.map(([option, text]) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

/** Pairs each item with its 1-based position, to use as a React key in an append-only list. */
export const numbered = <T,>(list: T[]) => list.map((item, index) => [index + 1, item] as const);
