import { type Meter, slotsOf } from '#kernel';

/** Appends the answer to `HISTORY`. */
export function writeHistory(meters: readonly Meter[], now: number, answer: number[]): void {
  answer.push(now);
  for (const { tally } of meters) {
    const slots = slotsOf(tally, now);
    answer.push(slots.length);
    for (const { at, requests, tokens } of slots) answer.push(at, requests, tokens);
  }
}
