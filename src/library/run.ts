import path from "node:path";
import { run } from "../actions/run/run.ts";
import { loadSettings, withoutFleet } from "../config/settings.ts";
import { planPathOf, withCommandContext } from "../context/command-context.ts";
import { quote } from "../text/shell.ts";
import { pluggedAgent } from "./agent.ts";
import type * as Api from "./api.d.ts";
import { publicEvent } from "./events.ts";

export const runPlan: typeof Api.runPlan = async (file, options = {}) => {
  const { cwd = process.cwd(), env = process.env, agent, signal, onEvent, ...rest } = options;
  const { only, until, ...flags } = rest;
  const planFile = path.resolve(cwd, file);
  const plugged = typeof agent === "object" ? pluggedAgent(agent) : undefined;
  const listenerFailed = new AbortController();
  const fail = (error: unknown) => listenerFailed.abort(error);
  function tell(event: Api.RunEvent): void {
    try {
      if (!listenerFailed.signal.aborted) Promise.resolve(onEvent?.(event)).catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  return withCommandContext(path.resolve(cwd), env, async (context) => {
    const settings = loadSettings(context.repository.root, {
      ...flags,
      agent: plugged?.name ?? agent,
    });
    const warnings: string[] = [];
    const warn = (text: string) => {
      warnings.push(text);
      tell({ type: "note", text, warning: true });
    };
    // Only the program itself may ask for a push.
    if (settings.pr && options.pr === undefined)
      warn("runPlan ignores `pr` in proctor.toml, so nothing is pushed; pass `pr: true` to push.");
    const pullRequest = options.pr
      ? { ...(await import("../views/report/markdown/pull-request.ts")), onWarning: warn }
      : undefined;
    const { status, publication } = await run({
      pullRequest,
      ...{ ...context, planFile, env, plugged, only, until },
      settings: plugged ? withoutFleet(settings) : settings,
      command: `proctor run ${quote(planPathOf(context.repository, planFile))}`,
      signal: AbortSignal.any([listenerFailed.signal, ...(signal ? [signal] : [])]),
      onEvent(event, { state }) {
        const published = publicEvent(event, state);
        if (published) tell(published);
      },
    });
    if (publication?.failed) warn(publication.says);
    listenerFailed.signal.throwIfAborted();
    // The state is "running" here only if another process has already resumed the run.
    const state = status.state === "running" ? "interrupted" : status.state;
    const published = publication && { pullRequest: publication.url };
    return { ...status, ...published, state, warnings: [...status.warnings, ...warnings] };
  });
};
