// V8's defaults suit a program that computes. A run mostly waits, and shares its cores with checks.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

let isOwnProcess = false;
let isHeapKeptSmall = false;

/** Says that the process is proctor's own. A program that imports proctor keeps its own settings. */
export function allowTuning(): void {
  isOwnProcess = true;
}

/**
 * Has garbage collected sooner from now on, at a small cost in time. A run that reads a large test
 * report at each landing would otherwise hold 100 MB of it.
 */
export function keepHeapSmall(): void {
  if (!isOwnProcess || isHeapKeptSmall) return;
  isHeapKeptSmall = true;
  setFlagsFromString("--optimize-for-size --heap-growing-percent=20 --expose-gc");
  // V8 works out how far the heap may grow only when it collects.
  runInNewContext("gc()");
}

/**
 * Node 20 optimizes code much sooner than later versions do, which took a sixth of a run's CPU time.
 * This leaves that to code that is really hot, and gives the rest to V8's quick compiler. Call it once
 * the modules are loaded, since Node stops using its own precompiled ones when a flag changes.
 */
export function optimizeOnlyHotCode(): void {
  if (isOwnProcess && process.versions.node.startsWith("20."))
    setFlagsFromString("--ticks-before-optimization=60 --always-sparkplug");
}
