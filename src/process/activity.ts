// Tells whether any agent, check or other outside program has been running during some time.

let running = 0;
let started = 0;

/** Counts an outside program as running until `work` settles. */
export async function asOutsideProgram<T>(work: () => Promise<T>): Promise<T> {
  running++;
  started++;
  try {
    return await work();
  } finally {
    running--;
  }
}

/** Returns a function that says whether no outside program has been running since this call. */
export function watchForPrograms(): () => boolean {
  const startedBefore = running === 0 ? started : null;
  return () => started === startedBefore;
}
