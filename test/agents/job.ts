// Gives an agent a job as the supervisor would, in a test's project.
import fs from "node:fs";
import path from "node:path";
import { createAgent } from "../../src/agents/registry.ts";
import { runProcess } from "../../src/process/run.ts";
import { quote } from "../../src/text/shell.ts";

/**
 * The agent's outcome, with what it emitted and how its process ended. `watch` may wrap each
 * launch.
 */
export async function work(project, agent, options = {}) {
  const {
    prompt = "Do the step.",
    signal = new AbortController().signal,
    watch = (spec) => spec,
  } = options;
  const limits = { stallMs: 60_000, timeoutMs: 80_000, ...options.limits };
  const reportFile = path.join(fs.mkdtempSync(path.join(project.dir, "report-")), "report.json");
  const env = {
    ...project.env,
    PROCTOR_STEP: "a",
    PROCTOR_ATTEMPT: "1",
    PROCTOR_REPORT: reportFile,
    ...options.env,
  };
  const events = [];
  let ending;

  async function launch(spec) {
    const stop = new AbortController();
    for (const each of [signal, spec.signal]) each?.addEventListener("abort", () => stop.abort());
    ending = await runProcess({
      ...watch(spec),
      ...limits,
      cwd: project.repo,
      owner: "test",
      signal: stop.signal,
    });
    return ending;
  }
  const emit = options.emit ?? ((event) => events.push(event));
  const scope = { writable: [project.repo, path.dirname(reportFile)], readOnly: false };
  const outcome = await agent.work({
    prompt,
    cwd: project.repo,
    env,
    reportFile,
    limits,
    signal,
    launch,
    emit,
    ...scope,
  });

  const ofType = (type) => events.filter((event) => event.type === type);
  return {
    ...outcome,
    ending,
    output: Buffer.concat(ofType("output").map(({ data }) => Buffer.from(data))),
    activities: ofType("activity").map(({ summary }) => summary),
    usages: ofType("usage").map(({ usage }) => usage),
  };
}

/** The adapter `kind`, driving a shell script in place of its CLI. */
export function standIn(project, kind, lines, settings = {}) {
  const program = path.join(fs.mkdtempSync(path.join(project.dir, "cli-")), kind);
  fs.writeFileSync(program, ["#!/bin/sh", ...lines].join("\n"), { mode: 0o755 });
  return createAgent(kind, { path: program, ...settings }, project.env);
}

// Lines for such a script.
export const prints = (event) =>
  `printf '%s\\n' ${quote(typeof event === "string" ? event : JSON.stringify(event))}`;
export const logs = (line) => `${prints(line)} >&2`;
export const IDLES = "exec sleep 600";

export const SOON_STALLED = { limits: { stallMs: 1500 } };

export const fenced = (report) => `\`\`\`proctor-report\n${JSON.stringify(report)}\n\`\`\``;
