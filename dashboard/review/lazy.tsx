// Loads the review's code when its screen is first opened.
import { lazy, type ReactNode, Suspense } from "react";

/** After an upgrade, the server no longer has the file that an open page asks for. */
const NotLoaded = () => (
  <p className="callout failed" role="alert">
    The review could not be loaded. Check that proctor serve is running, and reload the page.
  </p>
);

const Page = lazy<(props: { id: string }) => ReactNode>(() =>
  import("./page.tsx").catch(() => ({ default: NotLoaded })),
);

export function ReviewPage({ id }: { id: string }) {
  return (
    <Suspense fallback={<p className="quiet loading">Loading…</p>}>
      <Page id={id} />
    </Suspense>
  );
}
