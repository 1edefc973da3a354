// What is the same for a window and a bucket, to whoever stores one.
import { type Bucket, PARTS, refill, refund, setRates, take } from './bucket.js';
import { type Claim, CLAIM_SPAN_MS, type Meter } from './meter.js';
import { advance, chargeAt, correctWindow, type Slot, slotOf, type Window } from './window.js';

export type Tally = Window | Bucket | Claim;

export function isBucket(tally: Tally): tally is Bucket {
  return tally.spanMs === 0;
}

export function isClaim(tally: Tally): tally is Claim {
  return tally.spanMs === CLAIM_SPAN_MS;
}

/** Call it before any other use of the tally at a new time. */
export function bringUpTo(tally: Tally, now: number): void {
  if (isBucket(tally)) refill(tally, now);
  else if (!isClaim(tally)) advance(tally, now);
}

export interface NumberedSlot extends Slot {
  readonly slot: number;
}

/** What it holds, oldest first. A bucket has one slot, and a claim none. */
export function slotsOf(tally: Tally, now: number): NumberedSlot[] {
  if (isClaim(tally)) return [];
  if (isBucket(tally))
    return [{ slot: 0, at: now, requests: tally.requests / PARTS, tokens: tally.tokens / PARTS }];
  const slots: NumberedSlot[] = [];
  for (let slot = tally.oldest; slot <= tally.newest; slot++) {
    const { at, requests, tokens } = slotOf(tally, slot);
    slots.push({ slot, at, requests, tokens });
  }
  return slots;
}

/** Adds `tokens` to a charge, found by a window's `newest` or a bucket's `tokensFullAt` as of then. */
export function correct(tally: Tally, receipt: number, tokens: number, now: number): void {
  if (!isBucket(tally)) correctWindow(tally as Window, receipt, tokens, now);
  else if (tokens > 0) take(tally, 0, tokens);
  else refund(tally, receipt, -tokens);
}

/** Charges use that was admitted elsewhere, at `at`. A bucket takes what is left of it now. */
export function chargePast(meter: Meter, requests: number, tokens: number, at: number): void {
  const { tally, requestLimit, tokenLimit } = meter;
  if (!isBucket(tally)) {
    chargeAt(tally as Window, requests, tokens, at);
    return;
  }
  if (tokenLimit > 0) setRates(tally, requestLimit, tokenLimit);
  take(tally, requests, tokens);
}
