import { HELD, type Obstacle, RAMP, SHARED, WINDOW } from '#kernel';
import { Answer, Batch } from '../batch/batch.js';
import type { Correction, MeterSpec, PastUse, Reading, Verdict } from '../meter-spec.js';
import { MemoryStore } from '../stores/memory-store.js';
import type { LastSeen } from './last-seen.js';

/** For a call that fits the limit but not the share: Redis may be back by then. */
const ASK_AGAIN_MS = 1000;

export interface Unwritten {
  readonly meter: MeterSpec;
  readonly use: PastUse;
  readonly markWritten: () => void;
}

function run(store: MemoryStore, write: (batch: Batch) => void): Answer {
  const batch = new Batch();
  write(batch);
  return new Answer(store.runNow(batch.keys, batch.program));
}

function admitOn(
  store: MemoryStore,
  meters: readonly MeterSpec[],
  tokens: number,
  input: number,
): Verdict {
  return run(store, (batch) => {
    batch.admit(meters, tokens, input);
  }).verdict(meters.length);
}

function shareOf(meter: MeterSpec, seen: Reading, replicas: number): MeterSpec & { burst: number } {
  const { rule, spanMs, requestLimit, tokenLimit, burst = requestLimit } = meter;
  const part = (left: number): number => Math.ceil(Math.max(0, left) / replicas);
  const [requests, tokens] = [part(burst - seen.requests), part(tokenLimit - seen.tokens)];
  // A bucket's limits are also its rates, and with a rate of nothing it would never be in debt.
  if (spanMs === 0)
    return {
      ...meter,
      requestLimit: part(requestLimit),
      burst: requests,
      tokenLimit: Math.max(1, tokens),
    };
  // A ramp's history is in Redis. Without it, an organization that has grown would be cut to the floor.
  return {
    ...meter,
    requestLimit: requests,
    burst: requests,
    tokenLimit: rule === RAMP ? Infinity : tokens,
  };
}

/** This replica's part of one group's limits while Redis is away, and what it has admitted from it. */
export class Share {
  private readonly store: MemoryStore;
  private readonly meters = new Map<string, MeterSpec>();
  /** What Redis has been told, by key and slot. */
  private readonly written = new Map<string, PastUse>();

  constructor(
    private readonly seen: LastSeen,
    private readonly now: () => number,
  ) {
    this.store = new MemoryStore(now);
  }

  /** In its readings, all that is not this replica's to give counts as used. */
  admit(meters: readonly MeterSpec[], tokens: number, input: number, replicas: number): Verdict {
    for (const meter of meters) this.meters.set(meter.key, meter);
    const shares = meters.map((meter) =>
      // A pool divides the organization's minute, which comes first.
      shareOf(
        meter,
        this.seen.of(meter.rule === SHARED ? (meters[0] as MeterSpec) : meter),
        replicas,
      ),
    );
    const verdict = admitOn(this.store, shares, tokens, input);
    const readings = meters.map((meter, index) => {
      const { requestLimit, tokenLimit, burst = requestLimit } = meter;
      const [own, share] = [
        verdict.readings[index] as Reading,
        shares[index] as MeterSpec & { burst: number },
      ];
      if (meter.rule === HELD) return own;
      return {
        ...own,
        requests: own.requests + (share.burst < Infinity ? burst - share.burst : 0),
        tokens: own.tokens + (share.tokenLimit < Infinity ? tokenLimit - share.tokenLimit : 0),
        resetMs: Math.max(own.resetMs, this.seen.of(meter).resetMs),
      };
    });
    let { obstacle } = verdict;
    if (obstacle?.waitMs === Infinity)
      obstacle = this.tooLarge(meters, tokens, input) ?? { ...obstacle, waitMs: ASK_AGAIN_MS };
    return { obstacle, readings, isLocal: true };
  }

  /** What this replica alone has admitted. */
  read(meters: readonly MeterSpec[]): Reading[] {
    return run(this.store, (batch) => {
      batch.read(meters);
    }).readings(meters.length);
  }

  correct(corrections: readonly Correction[]): void {
    run(this.store, (batch) => {
      for (const correction of corrections) {
        const { key, spanMs } = correction;
        // Its call may have been admitted by Redis, or by another replica.
        if (!this.meters.has(key))
          this.meters.set(key, { key, spanMs, requestLimit: 0, tokenLimit: 0 });
        batch.correct(correction);
      }
    });
  }

  /** Each as a meter that can be read and charged by itself. Lenders renew their own claims. */
  allMeters(): MeterSpec[] {
    return [...this.meters.values()]
      .filter(({ rule, spanMs }) => rule !== HELD && spanMs >= 0)
      .map((meter) => (meter.rule === SHARED ? { ...meter, rule: WINDOW } : meter));
  }

  /** Each meter's, oldest first. A refund of what was already written stays here. */
  unwritten(): Unwritten[] {
    return this.allMeters().flatMap((meter) =>
      this.store.history(meter.key).flatMap(({ slot, ...held }) => {
        const id = `${meter.key} ${slot}`;
        const before = this.written.get(id);
        const requests = Math.max(0, held.requests - (before?.requests ?? 0));
        const tokens = Math.max(0, held.tokens - (before?.tokens ?? 0));
        if (requests + tokens === 0) return [];
        const markWritten = (): void => void this.written.set(id, held);
        return { meter, use: { ageMs: held.ageMs, requests, tokens }, markWritten };
      }),
    );
  }

  /** Judged by the whole limits, on meters that hold nothing. */
  private tooLarge(
    meters: readonly MeterSpec[],
    tokens: number,
    input: number,
  ): Obstacle | undefined {
    return admitOn(new MemoryStore(this.now), meters, tokens, input).obstacle;
  }
}
