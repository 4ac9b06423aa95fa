import { Fragment, type ReactNode } from "react";
import type { Loaded } from "../data/use-data.ts";

import type { Variant } from "./status.tsx";

export function Await<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children: (data: T) => ReactNode;
}) {
  const { data, error } = loaded;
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

/** Words with their `code spans` set apart, and with a look if they are a callout. No other markup is read. */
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

/** Entries without a value are left out. */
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

/** For lists that only grow at their end, where an entry's place is its identity. */
export const numbered = <T,>(list: T[]) => list.map((item, index) => [index + 1, item] as const);
