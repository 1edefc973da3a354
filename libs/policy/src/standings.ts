import type { Dimension, Limits } from './limits.js';
import type { MeterPlan } from './meters.js';

/** What a meter holds. */
export interface MeterUse {
  readonly requests: number;
  readonly tokens: number;
  readonly resetMs: number;
}

export interface Standing {
  readonly limit: number;
  /** What would be admitted now. */
  readonly remaining: number;
  /** Until all of it is available again. */
  readonly resetMs: number;
}
export type Standings = Partial<Record<Dimension, Standing>>;

/** The first of `dimensions` that has a limit, unless another has less left. */
export function tightest(
  standings: Standings,
  dimensions: readonly Dimension[],
): Standing | undefined {
  let least: Standing | undefined;
  for (const dimension of dimensions) {
    const next = standings[dimension];
    if (next && (!least || next.remaining < least.remaining)) least = next;
  }
  return least;
}

/** Per dimension, how the meter with the least room stands. */
export function tighterStandings(
  meters: readonly MeterPlan[],
  uses: readonly MeterUse[],
): Standings {
  const standings: Standings = {};
  for (let index = 0; index < meters.length; index++) {
    const { requests, tokens, statedRequests, tokenLimit, burst, spanMs } = meters[
      index
    ] as MeterPlan;
    const use = uses[index] as MeterUse;
    // A bucket's two measures refill each at its own rate.
    if (requests && statedRequests < Infinity) {
      const resetMs = spanMs === 0 ? refillMs(use.requests, statedRequests, use) : use.resetMs;
      keepTighter(standings, requests, statedRequests, burst - use.requests, resetMs);
    }
    if (tokens && tokenLimit < Infinity) {
      const resetMs = spanMs === 0 ? refillMs(use.tokens, tokenLimit, use) : use.resetMs;
      keepTighter(standings, tokens, tokenLimit, tokenLimit - use.tokens, resetMs);
    }
  }
  return standings;
}

function refillMs(used: number, perMinute: number, { resetMs }: MeterUse): number {
  return used === 0 ? 0 : Math.min(resetMs, Math.ceil((used * 60_000) / perMinute));
}

function keepTighter(
  standings: Standings,
  dimension: Dimension,
  limit: number,
  room: number,
  resetMs: number,
): void {
  const remaining = Math.max(0, room);
  const known = standings[dimension];
  if (
    !known ||
    remaining < known.remaining ||
    (remaining === known.remaining && limit < known.limit)
  ) {
    standings[dimension] = { limit, remaining, resetMs };
  }
}

/** Of two meters for one dimension, the first has the longer span. */
export function usedByDimension(meters: readonly MeterPlan[], uses: readonly MeterUse[]): Limits {
  const used: Limits = {};
  meters.forEach(({ requests, tokens }, index) => {
    if (requests) used[requests] ??= uses[index]?.requests;
    if (tokens) used[tokens] ??= uses[index]?.tokens;
  });
  return used;
}
