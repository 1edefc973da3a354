import { Answer, Batch } from './batch/batch.js';
import type { Correction, History, MeterSpec, PastUse, Reading, Verdict } from './meter-spec.js';
import type { Store } from './stores/store.js';

/** Large enough to spread a script call's cost, small enough that Node and Redis work side by side. */
const MAX_BATCH = 64;
/** About a second's work for Redis. */
const MAX_BACKLOG = 100_000;

export class Backlog extends Error {
  override message = 'Too many calls are waiting for the counters.';
}

/** Each method takes the meters of one decision, or some of them. */
export abstract class Counting {
  /** With `ifKnown`, a day window that the store has never seen stops the call: see `isUnknown`. */
  abstract admit(
    meters: readonly MeterSpec[],
    tokens: number,
    input?: number,
    ifKnown?: boolean,
  ): Promise<Verdict>;
  abstract read(meters: readonly MeterSpec[]): Promise<Reading[]>;
  abstract correct(corrections: readonly Correction[]): Promise<void>;
  /** Makes a window hold at least `use`; what is missing is charged at its age. */
  abstract raise(meter: MeterSpec, use: PastUse): Promise<void>;
  /** Takes back the request of a call that was admitted `ageMs` ago, into `slot`, and never made. */
  abstract uncount(meter: MeterSpec, slot: number, ageMs: number): Promise<void>;
  /** Of windows and buckets. It rejects while their store is away. */
  abstract history(meters: readonly MeterSpec[]): Promise<History>;
  /** Rises whenever the store may have lost use without losing whole windows. */
  abstract readonly epoch: number;
}

interface Waiter {
  readonly answer: (answer: Answer) => void;
  readonly fail: (error: unknown) => void;
}

class OpenBatch extends Batch {
  readonly waiters: Waiter[] = [];

  constructor(readonly part: string) {
    super();
  }
}

function nothing(): undefined {
  return undefined;
}

/**
 * Runs the kernel on a store. Operations asked for in one turn of the event loop go together, and
 * are decided in the order asked. Pass the same `meters` array each time: a batch sends it once.
 */
export class Counters implements Counting {
  readonly epoch = 0;
  private readonly open = new Map<string, OpenBatch>();
  private backlog = 0;
  private flushScheduled = false;

  constructor(
    private readonly store: Store,
    /** Hears of each batch that was run. */
    private readonly onBatch?: (size: number) => void,
  ) {}

  admit(
    meters: readonly MeterSpec[],
    tokens: number,
    input = tokens,
    ifKnown = false,
  ): Promise<Verdict> {
    const batch = this.batchFor(meters);
    batch.admit(meters, tokens, input, ifKnown);
    return this.await(batch, (answer) => answer.verdict(meters.length));
  }

  read(meters: readonly MeterSpec[]): Promise<Reading[]> {
    const batch = this.batchFor(meters);
    batch.read(meters);
    return this.await(batch, (answer) => answer.readings(meters.length));
  }

  correct(corrections: readonly Correction[]): Promise<void> {
    const batch = this.batchFor(corrections);
    for (const correction of corrections) batch.correct(correction);
    return this.await(batch, nothing);
  }

  /** Charges use that was admitted elsewhere. */
  add(meter: MeterSpec, use: PastUse): Promise<void> {
    const batch = this.batchFor([meter]);
    batch.add(meter, use);
    return this.await(batch, nothing);
  }

  raise(meter: MeterSpec, use: PastUse): Promise<void> {
    const batch = this.batchFor([meter]);
    batch.raise(meter, use);
    return this.await(batch, nothing);
  }

  uncount(meter: MeterSpec, slot: number, ageMs: number): Promise<void> {
    const batch = this.batchFor([meter]);
    batch.uncount(meter, slot, ageMs);
    return this.await(batch, nothing);
  }

  /** It goes alone, since a batch of such long answers would be more than Lua can pack. */
  async history(meters: readonly MeterSpec[]): Promise<History> {
    const batch = new Batch();
    batch.history(meters);
    return new Answer(await this.store.run(batch.keys, batch.program)).history(meters.length);
  }

  private batchFor(meters: readonly { key: string }[]): OpenBatch {
    const part = this.store.partOf(meters[0]?.key ?? '');
    let batch = this.open.get(part);
    if (!batch) this.open.set(part, (batch = new OpenBatch(part)));
    return batch;
  }

  private await<Result>(batch: OpenBatch, read: (answer: Answer) => Result): Promise<Result> {
    return new Promise((resolve, fail) => {
      const answer = (numbers: Answer): void => {
        resolve(read(numbers));
      };
      if (batch.waiters.push({ answer, fail }) >= MAX_BATCH) {
        void this.flush(batch);
      } else if (!this.flushScheduled) {
        this.flushScheduled = true;
        setImmediate(() => {
          this.flushScheduled = false;
          for (const open of this.open.values()) void this.flush(open);
        });
      }
    });
  }

  private async flush({ part, keys, program, waiters }: OpenBatch): Promise<void> {
    this.open.delete(part);
    this.backlog += waiters.length;
    try {
      if (this.backlog > MAX_BACKLOG) throw new Backlog();
      const answer = new Answer(await this.store.run(keys, program));
      for (const waiter of waiters) waiter.answer(answer);
      this.onBatch?.(waiters.length);
    } catch (error) {
      for (const waiter of waiters) waiter.fail(error);
    } finally {
      this.backlog -= waiters.length;
    }
  }
}
