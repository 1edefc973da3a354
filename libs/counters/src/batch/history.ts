import { isBucket, type Meter, PARTS, slotOf, type Window } from '#kernel';

/** Appends what each window or bucket holds, oldest first. A bucket has one slot. */
export function writeHistory(meters: readonly Meter[], now: number, answer: number[]): void {
  answer.push(now);
  for (const { tally } of meters) {
    if (isBucket(tally)) {
      answer.push(1, now, tally.requests / PARTS, tally.tokens / PARTS);
    } else {
      const window = tally as Window;
      answer.push(window.newest - window.oldest + 1);
      for (let slotNumber = window.oldest; slotNumber <= window.newest; slotNumber++) {
        const { at, requests, tokens } = slotOf(window, slotNumber);
        answer.push(at, requests, tokens);
      }
    }
  }
}
