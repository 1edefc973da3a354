/** Past this, an item would wait for seconds. */
const MAX_WAITING = 50_000;

/** There is no room to hold this now; there may be soon. */
export class Overloaded extends Error {}

interface Waiter<Item, Result> {
  readonly item: Item;
  readonly resolve: (result: Result) => void;
  readonly reject: (error: unknown) => void;
}

/**
 * Keeps one statement in flight; whatever arrives meanwhile shares the next. So an idle server adds
 * no delay, a busy one sends few statements, and an item's statement always starts after it arrived.
 */
export class SerialBatcher<Item, Result> {
  private readonly waiters: Waiter<Item, Result>[] = [];
  private running = false;

  /** `run` gives one result for each item, in order. */
  constructor(
    private readonly maxItems: number,
    private readonly run: (items: Item[]) => Promise<readonly Result[]>,
  ) {}

  add(item: Item): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.waiters.length >= MAX_WAITING)
        throw new Overloaded('Too many calls are waiting for the database.');
      this.waiters.push({ item, resolve, reject });
      if (this.running) return;
      this.running = true;
      setImmediate(() => void this.drain());
    });
  }

  private async drain(): Promise<void> {
    while (this.waiters.length > 0) {
      const batch = this.waiters.splice(0, this.maxItems);
      try {
        const results = await this.run(batch.map(({ item }) => item));
        batch.forEach(({ resolve }, index) => {
          resolve(results[index] as Result);
        });
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.running = false;
  }
}
