import path from "node:path";
import { loadSettings, withoutFleet } from "../config/settings.ts";
import { planPathOf, withCommandContext } from "../context/command-context.ts";
import { statusOf } from "../queries/status.ts";
import * as supervisor from "../supervisor/run.ts";
import { quote } from "../text/shell.ts";
import { pluggedAgent } from "./agent.ts";
import type * as Api from "./api.d.ts";
import { publicEvent } from "./events.ts";

export const runPlan: typeof Api.runPlan = async (file, options = {}) => {
  const { cwd = process.cwd(), env = process.env, agent, signal, onEvent, ...flags } = options;
  const planFile = path.resolve(cwd, file);
  const plugged = typeof agent === "object" ? pluggedAgent(agent) : undefined;
  const listenerFailed = new AbortController();
  const fail = (error: unknown) => listenerFailed.abort(error);

  return withCommandContext(path.resolve(cwd), env, async (scope) => {
    const settings = loadSettings(scope.repository.root, {
      ...flags,
      agent: plugged?.name ?? agent,
    });
    const journal = await supervisor.runPlan({
      ...{ ...scope, planFile, env, plugged },
      settings: plugged ? withoutFleet(settings) : settings,
      command: `proctor run ${quote(planPathOf(scope.repository, planFile))}`,
      signal: AbortSignal.any([listenerFailed.signal, ...(signal ? [signal] : [])]),
      onEvent(event, { state }) {
        const news = publicEvent(event, state);
        try {
          if (news && !listenerFailed.signal.aborted) Promise.resolve(onEvent?.(news)).catch(fail);
        } catch (error) {
          fail(error);
        }
      },
    });
    listenerFailed.signal.throwIfAborted();
    const status = statusOf(scope, journal);
    // It reads as running only if another process has resumed it already.
    return { ...status, state: status.state === "running" ? "interrupted" : status.state };
  });
};
