import type { RunEvent } from "@proctor/negotiation";
import { localPrincipals } from "../../actions/deal/context.ts";
import { runDeals } from "../../actions/deal/run.ts";
import { MAX_DURATION_MS } from "../../config/schema.ts";
import { validSettings } from "../../config/settings.ts";
import type { SpeakerFlags } from "../../deals/speakers/choose.ts";
import { UserError } from "../../errors.ts";
import { parseDuration } from "../../text/duration.ts";
import { closingText, eventText, type FailedReview } from "../../views/deals/run.ts";
import { paintFor } from "../../views/style.ts";
import { interruptible } from "../interrupt.ts";
import { withDealContext } from "./context.ts";

interface RunFlags extends SpeakerFlags {
  executor?: string;
  jobs?: string;
  timeout?: string;
  wait?: string;
  follow?: boolean;
  json?: boolean;
}

export function runCommand(flags: RunFlags): Promise<number> {
  const { executor = "host", follow } = flags;
  const { jobs, timeout } = validSettings({ jobs: flags.jobs, timeout: flags.timeout });
  const patienceMs = flags.wait?.trim() === "0" ? 0 : parseDuration(flags.wait ?? "30s");
  if (patienceMs === null || patienceMs > MAX_DURATION_MS)
    throw new UserError(
      '--wait must be a duration with its unit, such as "0s", "90s" or "5m", of at most 20 days.',
    );
  const progress = flags.json ? process.stderr : process.stdout;
  const paint = paintFor(progress);
  const failed = new Map<string, FailedReview>();

  function onEvent(event: RunEvent): void {
    if (event.type === "review") {
      const { principal, intent } = event;
      if (event.outcome === "refused")
        failed.set(`${principal}/${intent}`, { principal, intent, cause: event.cause });
      else failed.delete(`${principal}/${intent}`);
    }
    const text = eventText(event, paint);
    if (text) progress.write(`${text}\n`);
  }

  return withDealContext(async ({ store, host }) => {
    await interruptible((signal) =>
      runDeals(
        { store, host },
        {
          speakers: flags,
          executor,
          jobs,
          deadlineMs: timeout,
          patienceMs,
          follow,
          signal,
          onEvent,
          onReady: () => follow && progress.write("Staying up for new work; Ctrl-C stops.\n"),
        },
      ),
    );

    const executors = new Map(host.principals().map((record) => [record.name, record.executor]));
    const principals = localPrincipals(host)
      .filter(({ name }) => executors.get(name) === executor)
      .map((me) => ({
        principal: me.name,
        deals: me.deals(),
        questions: me.inbox().questions,
        messages: me.inbox().messages,
        intents: me.intents(),
      }));
    const failedReviews = [...failed.values()];
    if (flags.json) {
      const brief = principals.map(({ intents: _, ...rest }) => rest);
      console.log(JSON.stringify({ principals: brief, failedReviews }));
    } else console.log(closingText({ executor, executors, principals, failedReviews }, paint));
    return 0;
  });
}
