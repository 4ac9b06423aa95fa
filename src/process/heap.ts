// V8 lets its heap grow to several times what is in use, which is fast for small jobs. A run that
// reads a large test report at each landing would hold 100 MB of garbage that way.
import { setFlagsFromString } from "node:v8";

let mayTune = false;

/** Says that the process is proctor's own. A program that imports proctor keeps its own settings. */
export function allowHeapTuning(): void {
  mayTune = true;
}

/** Has garbage collected sooner from now on, at a small cost in time. */
export function keepHeapSmall(): void {
  if (mayTune) setFlagsFromString("--optimize-for-size --heap-growing-percent=20");
  mayTune = false;
}
