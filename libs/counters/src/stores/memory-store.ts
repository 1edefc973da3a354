import { deserialize, serialize } from 'node:v8';
import {
  bringUpTo,
  CLAIM_LIFE_MS,
  emptyWindow,
  fullBucket,
  isBucket,
  isClaim,
  msUntilEmpty,
  noClaim,
  type Slot,
  slotsOf,
  type Tally,
} from '#kernel';
import { bucketLifeMs } from '../batch/bucket-life.js';
import { runBatch } from '../batch/run.js';
import type { PastUse } from '../meter-spec.js';
import { randomSeed, type Store } from './store.js';

const SWEEP_EVERY_MS = 60_000;

export function newTally(spanMs: number): Tally {
  if (spanMs > 0) return emptyWindow(spanMs, new Map<number, Slot>(), randomSeed());
  return spanMs === 0 ? fullBucket() : noClaim();
}

function msLeft(tally: Tally, now: number): number {
  if (isClaim(tally)) return tally.at + CLAIM_LIFE_MS - now;
  return isBucket(tally) ? tally.at + bucketLifeMs(tally) - now : msUntilEmpty(tally, now);
}

/** Windows in this process: exact for one replica. */
export class MemoryStore implements Store {
  private tallies = new Map<string, Tally>();
  private sweptAt = 0;

  constructor(private readonly clock: () => number) {}

  run(keys: readonly string[], program: readonly number[]): Promise<number[]> {
    return Promise.resolve(this.runNow(keys, program));
  }

  runNow(keys: readonly string[], program: readonly number[]): number[] {
    const now = this.clock();
    if (now - this.sweptAt >= SWEEP_EVERY_MS) this.sweep(now);
    const open = (index: number, spanMs: number): Tally => {
      const tally = this.tallyAt(keys[index] as string, spanMs);
      bringUpTo(tally, now);
      return tally;
    };
    return runBatch(program, open, now);
  }

  partOf(): string {
    return '';
  }

  /** The tally's slots as they are now, each with its age. */
  history(key: string): (PastUse & { slot: number })[] {
    const [tally, now] = [this.tallies.get(key), this.clock()];
    if (!tally) return [];
    bringUpTo(tally, now);
    return slotsOf(tally, now).map(({ at, ...held }) => ({
      ...held,
      ageMs: Math.max(0, now - at),
    }));
  }

  save(): Uint8Array<ArrayBuffer> {
    this.sweep(this.clock());
    return new Uint8Array(serialize(this.tallies));
  }

  load(saved: Uint8Array): void {
    this.tallies = deserialize(saved) as Map<string, Tally>;
  }

  private tallyAt(key: string, spanMs: number): Tally {
    let tally = this.tallies.get(key);
    if (!tally) this.tallies.set(key, (tally = newTally(spanMs)));
    return tally;
  }

  private sweep(now: number): void {
    this.sweptAt = now;
    for (const [key, tally] of this.tallies) if (msLeft(tally, now) <= 0) this.tallies.delete(key);
  }
}
