// What is the same for a window and a bucket, to whoever stores one.
import { type Bucket, refill, refund, setRates, take } from './bucket.js';
import { type Claim, CLAIM_SPAN_MS, type Meter } from './meter.js';
import { advance, chargeAt, correctWindow, type Window } from './window.js';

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
