/** Waits for `work` for at most `limitMs`, and says whether it settled in that time. */
export function settlesWithin(work: Promise<unknown>, limitMs: number): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, limitMs, false);
    const settled = () => {
      clearTimeout(timer);
      resolve(performance.now() < deadline); // The timer is late if this process was busy.
    };
    work.then(settled, settled);
  });
}
