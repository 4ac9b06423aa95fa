// A recording has a line for each line that a CLI printed, "out …" or "err …", and ends with "exit
// N" or "idle".
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { createAgent } from "../../src/agents/registry.ts";
import { REFUSALS } from "../support/mock-model.ts";
import { setUpCli } from "../support/real-clis.ts";
import { IDLES, logs, prints, standIn, work } from "./job.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const fileOf = (cli, refusal) => new URL(`fixtures/${cli}-${refusal}.txt`, import.meta.url);
/** Some CLIs go on retrying for minutes. */
const RECORDING_MS = 25_000;

/** Runs the real CLI against a model that always refuses, and saves what it prints. */
export async function record(project, model, cli, refusal) {
  project.create("");
  model.replies(() => REFUSALS[refusal]);
  const { settings, env } = setUpCli(cli, model, project.env.HOME);
  const lines = [];
  const unfinished = { out: "", err: "" };
  const tap = (stream, listener) => (chunk) => {
    const texts = (unfinished[stream] + chunk).split("\n");
    unfinished[stream] = texts.pop();
    if (!cutOff.aborted) lines.push(...texts.map((text) => `${stream} ${text}`));
    listener(chunk);
  };
  const watch = (spec) => ({
    ...spec,
    onStdout: tap("out", spec.onStdout),
    onStderr: tap("err", spec.onStderr),
  });
  const cutOff = AbortSignal.timeout(RECORDING_MS);

  const { ending } = await work(project, createAgent(cli, settings, project.env), {
    env,
    watch,
    signal: cutOff,
  });

  const kept = lines.filter((line) => !/^err\s+at /.test(line)).map(withoutInventory);
  const text = [...kept, ending.stopped ? "idle" : `exit ${ending.exitCode}`, ""].join("\n");
  fs.writeFileSync(
    fileOf(cli, refusal),
    text.replaceAll(project.dir, "/scratch").replaceAll(ROOT, "/proctor/"),
  );
}

/** Claude Code opens with a list of all its tools, commands and folders. */
function withoutInventory(line) {
  return line.replace(/^(out \{"type":"system","subtype":"init"),.*/, "$1}");
}

/** The adapter for `cli`, driving a program that prints the recording. */
export function replay(project, cli, refusal) {
  const script = { out: prints, err: logs, exit: (code) => `exit ${code}`, idle: () => IDLES };
  const lines = fs.readFileSync(fileOf(cli, refusal), "utf8").matchAll(/^(\w+) ?(.*)$/gm);
  return standIn(
    project,
    cli,
    [...lines].map(([, what, text]) => script[what](text)),
  );
}
