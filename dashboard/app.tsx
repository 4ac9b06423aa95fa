// The dashboard's frame: the login gate, the navigation bar, and the page for the current route.
import { useEffect, useRef } from "react";
import type { Overview } from "../src/actions/overview.ts";
import { notice } from "./data/actions.ts";
import { connection, heardAt } from "./data/changes.ts";
import { session } from "./data/session.ts";
import { useSignal } from "./data/signal.ts";
import type { Loaded } from "./data/use-data.ts";
import { useOverview } from "./data/use-overview.ts";
import { DealPage } from "./pages/deal.tsx";
import { DealsPage, PrincipalPage } from "./pages/deals.tsx";
import { HomePage } from "./pages/home.tsx";
import { InboxPage, inboxSize } from "./pages/inbox.tsx";
import { LoginPage } from "./pages/login.tsx";
import { RunPage } from "./pages/run.tsx";
import { StepPage } from "./pages/step.tsx";
import { keepFocusWithin } from "./parts/focus.ts";
import { formatDateTime } from "./parts/format.tsx";
import { Await, Empty, Prose } from "./parts/layout.tsx";
import { ReviewPage } from "./review/lazy.tsx";
import { ResumeButton } from "./review/resume.tsx";
import { to, useRoute } from "./routes.ts";

const NOTICE_MS = 10_000;
const CONNECTION = { connecting: "Connecting", live: "Live", lost: "Connection lost, retrying" };

export function App() {
  const state = useSignal(session);
  if (state === "entering") return null;
  return state === "in" ? <Shell /> : <LoginPage state={state} />;
}

function Shell() {
  const route = useRoute();
  const [section = "runs", subject] = route;
  const place = route.join("/");
  // The overview holds every principal's inbox, so it is not fetched on the pages that show one
  // principal's side.
  const overview = useOverview(!(section === "deals" && subject));
  const waiting = overview.data ? inboxSize(overview.data) : 0;
  const link = useSignal(connection);
  const main = useRef<HTMLElement>(null);
  const current = (name: string) =>
    (section === "review" ? "runs" : section) === name ? "page" : undefined;

  const shown = useRef(place);
  useEffect(() => {
    if (shown.current === place) return;
    shown.current = place;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);

  useEffect(() => (main.current ? keepFocusWithin(main.current) : undefined), []);

  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) proctor` : "proctor";
  }, [waiting]);

  return (
    <>
      <header className="top">
        <a className="brand" href={to.home}>
          <img src="assets/icon.svg" alt="" width={20} height={20} />
          <span>proctor</span>
        </a>
        <nav aria-label="Sections">
          <a href={to.home} aria-current={current("runs")}>
            Runs
          </a>
          <a href={to.inbox} aria-current={current("inbox")}>
            Inbox {waiting > 0 && <span className="badge">{waiting}</span>}
          </a>
          <a href={to.deals()} aria-current={current("deals")}>
            Deals
          </a>
        </nav>
        <span className={`connection ${link}`} role="status">
          {CONNECTION[link]}
        </span>
      </header>
      <main ref={main} tabIndex={-1}>
        <Page key={place} route={route} overview={overview} />
      </main>
      {link === "lost" && (
        <p className="callout failed not-live" role="alert">
          This page is not live. It shows what the server last said, on{" "}
          {formatDateTime(heardAt.get())}.
        </p>
      )}
      <Notice />
    </>
  );
}

function Page({
  route: [section, subject, part, attempt],
  overview,
}: {
  route: string[];
  overview: Loaded<Overview>;
}) {
  if (section === "runs" && subject)
    return part ? (
      <StepPage run={subject} id={part} attempt={attempt ? Number(attempt) : undefined} />
    ) : (
      <RunPage id={subject} />
    );
  if (section === "review" && subject) return <ReviewPage id={subject} />;
  if (section === "deals" && subject)
    return part ? <DealPage principal={subject} id={part} /> : <PrincipalPage name={subject} />;
  const Section = new Map([
    ["runs", HomePage],
    ["inbox", InboxPage],
    ["deals", DealsPage],
  ]).get(section ?? "runs");
  if (Section) return <Await loaded={overview}>{(data) => <Section overview={data} />}</Await>;
  return (
    <Empty title="There is no such page">
      <a href={to.home}>See all runs</a>
    </Empty>
  );
}

function Notice() {
  const said = useSignal(notice);
  useEffect(() => {
    if (!said || said.failed || said.resume) return;
    const timer = setTimeout(() => notice.set(null), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [said]);
  return (
    <div aria-live="polite">
      {said && (
        <div className={said.failed ? "notice failed" : "notice"}>
          <Prose>{said.text}</Prose>
          {said.resume && <ResumeButton {...said.resume} label="Resume now" />}
          <button type="button" onClick={() => notice.set(null)}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}
