/** How long git may take over one request while a run is stopping. */
const GRACE_MS = 5000;
/** The same, once a request has overrun, since those that follow are likely to hang too. */
const SHORT_GRACE_MS = 1000;

/** Kills the git requests that would keep a canceled or interrupted run from ending. */
export class StopTimer {
  readonly #requests = new Map<() => void, NodeJS.Timeout | undefined>();
  #graceMs: number | null = null;

  /** Waits for `request`. `kill` must make it settle. */
  async watch<T>(request: Promise<T>, kill: () => void): Promise<T> {
    this.#arm(kill);
    try {
      return await request;
    } finally {
      clearTimeout(this.#requests.get(kill));
      this.#requests.delete(kill);
    }
  }

  /** Turns the limit on or off, for the requests under way and those to come. */
  set(isStopping: boolean): void {
    if (isStopping === (this.#graceMs !== null)) return;
    this.#graceMs = isStopping ? GRACE_MS : null;
    for (const kill of this.#requests.keys()) this.#arm(kill);
  }

  #arm(kill: () => void): void {
    clearTimeout(this.#requests.get(kill));
    const expire = () => {
      this.#graceMs = SHORT_GRACE_MS;
      kill();
    };
    this.#requests.set(
      kill,
      this.#graceMs === null ? undefined : setTimeout(expire, this.#graceMs),
    );
  }
}
