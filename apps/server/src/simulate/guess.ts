// Starting points for the search for a lowest limit. A wrong one costs time, and nothing else.
import {
  fullBucket,
  type Measure,
  type Meter,
  OUTPUT_BUCKET,
  PARTS,
  refill,
  setRates,
  take,
} from '#kernel';
import type { MeterPlan } from '#policy';
import type { Replay } from './replay.js';
import type { SortedCalls } from './sorted-calls.js';

/** The most that the first meter's window holds, in a replay that refuses nothing. */
export function guessForWindow(calls: SortedCalls, replay: Replay, measure: Measure): number {
  const { tally } = replay.meters[0] as Meter;
  let highest = 1;
  const next = calls.reader();
  for (let call = next(); call; call = next()) {
    replay.decide(call);
    highest = Math.max(highest, tally[measure]);
  }
  return highest;
}

/**
 * A higher limit both holds more and refills faster. Each round overdraws a bucket, and raises the
 * limit by what would have covered the worst stretch. A few rounds reach the answer.
 */
export function guessForBucket(calls: SortedCalls, { rule }: MeterPlan, measure: Measure): number {
  for (let limit = 1; ;) {
    const bucket = fullBucket();
    setRates(bucket, limit, limit);
    let [lastFull, lacking] = [0, 0];
    const next = calls.reader();
    for (let call = next(); call; call = next()) {
      refill(bucket, Math.floor(call.time));
      const before = bucket[measure];
      if (before === 0) lastFull = bucket.at;
      take(bucket, 1, rule === OUTPUT_BUCKET ? call.outputTokens : call.inputTokens);
      const needed = rule === OUTPUT_BUCKET ? before : bucket[measure];
      lacking = Math.max(lacking, (needed - limit * PARTS) / (PARTS + bucket.at - lastFull));
    }
    if (lacking < 1) return limit + Math.ceil(lacking);
    limit += Math.ceil(lacking);
  }
}
