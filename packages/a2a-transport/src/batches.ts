/** A stream of batches. An error in reading a batch is thrown back into the stream. */
export type Batches<T> = AsyncGenerator<Generator<T, void>, void, undefined>;

/**
 * Flattens `batches` into single items. `interrupt` must end any wait for the next batch: a
 * generator's own `return` would queue behind that wait, which a silent peer could prolong for
 * ever.
 */
export function flatten<T>(
  batches: Batches<T>,
  interrupt: () => void,
): AsyncGenerator<T, void, undefined> {
  let batch: Generator<T, void> | undefined;
  const items: AsyncGenerator<T, void, undefined> = (async function* () {
    for await (batch of batches) {
      try {
        for (const item of batch) yield item;
      } catch (error) {
        await batches.throw(error);
      }
    }
  })();
  const [advance, leave] = [items.next.bind(items), items.return.bind(items)];

  // Resuming an async generator costs more than validating an event, so items that have already
  // arrived are returned directly.
  let waiting = 0;
  items.next = () => {
    try {
      const ready = waiting === 0 ? batch?.next() : undefined;
      if (ready && !ready.done) return Promise.resolve(ready);
    } catch (error) {
      return items.throw(error);
    }
    waiting++;
    return advance().finally(() => waiting--);
  };
  items.return = (value) => {
    interrupt();
    batch?.return();
    return leave(value);
  };
  return items;
}
