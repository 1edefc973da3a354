/**
 * An organization's minute, of which parts are guaranteed to projects. A call is covered by its
 * project's guarantee as far as that has room, and takes the rest from what is not guaranteed. No
 * step looks at another project, so the cost does not grow with their number.
 *
 * A guarantee holds because uncovered use is kept within the ceiling less all held guarantees, and
 * a guarantee's own window frees nothing before the organization's does.
 */
import { type Claim, CLAIM_SPAN_MS, type Meter, type PoolMeter } from './meter.js';
import { addToSlot, charge, type Measure, slotMs, slotOf, type Window } from './window.js';

interface Pool {
  readonly ceiling: Meter;
  readonly org: Window;
  /** The part of the organization's use that guarantees covered. */
  readonly covered: Window;
  /** Its limits are the guarantees that are never lent, and its window those of lenders that are not idle. */
  readonly held: PoolMeter;
  readonly guarantee: PoolMeter | undefined;
  /** If the project lends. */
  readonly claim: Claim | undefined;
}

/** What the windows hold of one measure, now or at some later time. */
interface Use {
  org: number;
  covered: number;
  lent: number;
  own: number;
}

/** A pool's meters end a list that starts with the organization's minute. `index` is the first's. */
function poolAt(meters: readonly Meter[], index: number): Pool {
  return {
    ceiling: meters[0]!,
    org: meters[0]!.tally as Window,
    covered: meters[index]!.tally as Window,
    held: meters[index + 1] as PoolMeter,
    guarantee: meters[index + 2] as PoolMeter | undefined,
    claim: meters[index + 3]?.tally as Claim | undefined,
  };
}

function limitOf(meter: Meter | undefined, measure: Measure): number {
  if (meter === undefined) return 0;
  return measure === 'requests' ? meter.requestLimit : meter.tokenLimit;
}

/** A charge with this date leaves no sooner than any other of the same slot. */
function endOfSlot({ spanMs }: Window, now: number): number {
  const length = slotMs(spanMs);
  return (Math.floor(now / length) + 1) * length - 0.0005;
}

function useNow({ org, covered, held, guarantee }: Pool, measure: Measure): Use {
  return {
    org: org[measure],
    covered: covered[measure],
    lent: held.tally[measure],
    own: guarantee?.tally[measure] ?? 0,
  };
}

/** Whether the project may still find its guarantee in others' hands. */
function isReclaiming({ claim, guarantee, org }: Pool, now: number): boolean {
  let since = guarantee?.raisedAt ?? 0;
  if (claim !== undefined)
    since = claim.at <= now - org.spanMs ? now : Math.max(since, claim.since);
  return now - since < org.spanMs + slotMs(org.spanMs);
}

function roomIn(pool: Pool, measure: Measure, use: Use, now: number): number {
  const [ceiling, guaranteed] = [limitOf(pool.ceiling, measure), limitOf(pool.guarantee, measure)];
  const held =
    limitOf(pool.held, measure) + Math.max(use.lent, pool.claim === undefined ? 0 : guaranteed);
  const shared = ceiling - held - Math.max(0, use.org - use.covered);
  const own = Math.max(0, guaranteed - use.own);
  if (shared >= 0) return own + shared;
  if (!isReclaiming(pool, now)) return own;
  // What others have yet to give back must not be taken from the other guarantees.
  const unusedByOthers = Math.max(0, held - guaranteed - Math.max(0, use.covered - use.own));
  return Math.min(own, Math.max(0, ceiling - use.org - unusedByOthers));
}

/** When a slot was last charged, or `Infinity` if the window has no such slot. */
function lastChargeOf(window: Window | undefined, slotNumber: number): number {
  return window === undefined || slotNumber > window.newest
    ? Infinity
    : slotOf(window, slotNumber).at;
}

/** Lets the four windows' slots leave in order, until the cost fits. */
function waitFor(pool: Pool, measure: Measure, cost: number, now: number): number {
  const use = useNow(pool, measure);
  if (cost <= roomIn(pool, measure, use, now)) return 0;
  if (cost > roomIn(pool, measure, { org: 0, covered: 0, lent: 0, own: 0 }, now)) return Infinity;

  const queues = [
    { name: 'org', window: pool.org },
    { name: 'covered', window: pool.covered },
    { name: 'lent', window: pool.held.tally },
    { name: 'own', window: pool.guarantee?.tally },
  ].map(({ name, window }) => ({ name: name as keyof Use, window, next: window?.oldest ?? 0 }));
  let at: number;
  do {
    at = Infinity;
    for (const { window, next } of queues) at = Math.min(at, lastChargeOf(window, next));
    for (const queue of queues) {
      if (at < Infinity && lastChargeOf(queue.window, queue.next) === at) {
        use[queue.name] -= slotOf(queue.window!, queue.next)[measure];
        queue.next += 1;
      }
    }
  } while (at < Infinity && cost > roomIn(pool, measure, use, at + pool.org.spanMs));
  return at + pool.org.spanMs - now;
}

export function poolWait(
  meters: readonly Meter[],
  index: number,
  measure: Measure,
  cost: number,
  now: number,
): number {
  return waitFor(poolAt(meters, index), measure, cost, now);
}

/** Any call of a lender's, even a refused one, holds its guarantee for another window. */
export function renewClaim(meters: readonly Meter[], index: number, now: number): void {
  const { claim, guarantee, held } = poolAt(meters, index);
  if (claim === undefined || guarantee === undefined) return;
  const lent = held.tally;
  if (claim.at <= now - lent.spanMs) claim.since = now;
  else if (claim.slot >= lent.oldest && claim.slot <= lent.newest)
    addToSlot(lent, claim.slot, -claim.requests, -claim.tokens);
  claim.at = endOfSlot(lent, now);
  claim.requests = guarantee.requestLimit;
  claim.tokens = guarantee.tokenLimit;
  charge(lent, claim.requests, claim.tokens, claim.at);
  claim.slot = lent.newest;
  claim.changed = true;
}

export function chargePool(
  meters: readonly Meter[],
  index: number,
  tokens: number,
  now: number,
): void {
  const { covered, held, guarantee } = poolAt(meters, index);
  let requests = 0;
  held.lastCovered = 0;
  if (guarantee !== undefined) {
    const own = guarantee.tally;
    requests = own.requests < guarantee.requestLimit ? 1 : 0;
    held.lastCovered = Math.min(tokens, Math.max(0, guarantee.tokenLimit - own.tokens));
    charge(own, requests, held.lastCovered, endOfSlot(own, now));
  }
  // Even with nothing, so that its slots leave together with the organization's.
  charge(covered, requests, held.lastCovered, now);
}

/** How much of the ceiling this project cannot have now: what is used, and what is held for others. */
export function takenFromPool(
  meters: readonly Meter[],
  index: number,
  measure: Measure,
  now: number,
): number {
  const pool = poolAt(meters, index);
  const ceiling = limitOf(pool.ceiling, measure);
  if (ceiling === Infinity) return pool.org[measure];
  return Math.max(pool.org[measure], ceiling - roomIn(pool, measure, useNow(pool, measure), now));
}

export function noClaim(): Claim {
  return {
    spanMs: CLAIM_SPAN_MS,
    at: 0,
    since: 0,
    slot: 0,
    requests: 0,
    tokens: 0,
    changed: false,
  };
}

/** How long a store keeps a claim after its last renewal: a window, and a slot to spare. */
export const CLAIM_LIFE_MS = 62_000;
