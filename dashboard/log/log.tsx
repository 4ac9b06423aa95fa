// An attempt's output or prompt, of any length: paged as it is scrolled, searched and downloaded.
import { Fragment, memo, useEffect, useEffectEvent, useState } from "react";
import { count } from "../../src/text/clip.ts";
import { notice } from "../data/actions.ts";
import { api, send } from "../data/api.ts";
import { useSignal } from "../data/signal.ts";
import { numbered } from "../parts/layout.tsx";
import { usePlace } from "./place.ts";
import { type LogAddress, LogReader } from "./reader.ts";
import { LogSearch } from "./search.tsx";

const POLL_MS = 1000;
const NOTHING = { output: "The agent has printed nothing.", prompt: "No prompt was kept." };

interface LogProps {
  run: string;
  step: string;
  attempt: number;
  name: "output" | "prompt";
  /** The attempt is under way, so the log may still grow. */
  growing: boolean;
}

/** Give it a new `key` for each log. */
export function Log({ run, step, attempt, name, growing }: LogProps) {
  const address: LogAddress = (route, query) =>
    api.run(run, `log${route}`, { step, attempt: String(attempt), name, ...query });
  const [reader] = useState(() => new LogReader(address));
  const shown = useSignal(reader.window);
  const [wanted, setWanted] = useState("");
  const follows = name === "output";
  const { box, onScroll, loadBelow } = usePlace(reader, shown, follows);
  const { pages, jump, error } = shown;
  const { size = 0, cut } = pages.at(-1) ?? {};

  useEffect(() => reader.jump(follows ? "end" : 0), [reader, follows]);

  // Once more after the agent has ended, for its last words; and until a failure has passed.
  const poll = useEffectEvent(() => {
    reader.expectGrowth();
    if (!(growing && document.hidden)) loadBelow();
  });
  useEffect(() => {
    const timer = (growing || error ? setInterval : setTimeout)(poll, POLL_MS);
    return () => clearInterval(timer);
  }, [growing, error]);

  const fileName = `${step}-${attempt}-${name}.txt`;
  return (
    <div className="log">
      {error && (
        <p className="callout failed" role="alert">
          {error}
        </p>
      )}
      {size === 0 ? (
        !error && <p className="quiet">{pages.length > 0 ? NOTHING[name] : "Loading…"}</p>
      ) : (
        <>
          <div className="buttons">
            <LogSearch
              address={address}
              onFound={(text, line) => {
                setWanted(text);
                if (line !== undefined) reader.jump(line);
              }}
            />
            <button type="button" onClick={() => reader.jump(0)}>
              Start
            </button>
            <button type="button" onClick={() => reader.jump("end")}>
              End
            </button>
            <button type="button" onClick={() => download(address("/file"), fileName)}>
              Download
            </button>
          </div>
          <pre
            ref={box}
            className="code"
            role="log"
            aria-live="off"
            aria-label={`The ${name} of attempt ${attempt}`}
            // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to scroll it.
            tabIndex={0}
            onScroll={onScroll}
            onKeyDown={(event) => {
              if (event.key !== "Home" && event.key !== "End") return;
              event.preventDefault();
              reader.jump(event.key === "Home" ? 0 : "end");
            }}
          >
            {pages.map(({ start, text }, index) => {
              const missing = start - (pages[index - 1]?.end ?? start);
              return (
                <Fragment key={start}>
                  {missing > 0 && (
                    <span className="cut">Proctor left out {count(missing, "byte")} here.</span>
                  )}
                  <Page start={start} text={text} wanted={wanted} isFound={jump?.to === start} />
                </Fragment>
              );
            })}
          </pre>
          {cut && (
            <p className="quiet">
              Proctor keeps only the start and the end of a log this long.{" "}
              {count(cut.end - cut.start, "byte")} of its middle are left out, also from the search
              and the download.
            </p>
          )}
        </>
      )}
    </div>
  );
}

interface PageProps {
  start: number;
  text: string;
  wanted: string;
  /** The search has just gone to this page's first line. */
  isFound: boolean;
}

const Page = memo(({ start, text, wanted, isFound }: PageProps) => {
  const pattern = new RegExp(`(${wanted.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")})`, "i");
  return (
    <span data-start={start} className={isFound ? "found" : undefined}>
      {numbered(wanted ? text.split(pattern) : [text]).map(([place, part]) =>
        place % 2 === 0 ? <mark key={place}>{part}</mark> : part,
      )}
    </span>
  );
});

/** A plain link could not send the login's key, so the file is fetched first. */
async function download(url: string, name: string): Promise<void> {
  try {
    const href = URL.createObjectURL(await (await send(url)).blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    notice.set({ text: (error as Error).message, failed: true });
  }
}
