import { PARTS } from './bucket.js';
import { isBucket, type Tally } from './tally.js';
import { addToSlot, slotOf, type Window } from './window.js';

/** Takes back a request that was charged to `slot`, `ageMs` ago, as far as time has not done so. */
export function uncount(tally: Tally, slot: number, ageMs: number): void {
  if (isBucket(tally)) {
    const owed = Math.max(0, PARTS - ageMs * tally.requestRate);
    tally.requests = Math.max(0, tally.requests - owed);
    tally.changed = true;
    return;
  }
  const window = tally as Window;
  if (slot >= window.oldest && slot <= window.newest && slotOf(window, slot).requests > 0)
    addToSlot(window, slot, -1, 0);
}
