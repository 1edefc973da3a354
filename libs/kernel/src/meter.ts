import type { Bucket } from './bucket.js';
import type { Window } from './window.js';

// A meter's rule says how it counts. The two plain windows come first, so one comparison finds them.
export const WINDOW = 0;
/** A refused call is charged as a request too. */
export const WINDOW_WITH_REFUSALS = 1;
export const BUCKET = 2;
/** Admission charges it nothing, and it refuses while it is in debt. */
export const OUTPUT_BUCKET = 3;
/** Limits how fast input grows, above its token limit. */
export const RAMP = 4;
// These make a pool of guarantees, in this order: see pool.ts. A project may lack the last one or two.
export const SHARED = 5;
export const HELD = 6;
export const GUARANTEE = 7;
export const CLAIM = 8;

/** Tells a claim from a window and from a bucket. */
export const CLAIM_SPAN_MS = -1000;

/** `Infinity` counts without limiting. A bucket's limits are what it refills in a minute. */
interface Limits {
  readonly requestLimit: number;
  readonly tokenLimit: number;
}

export interface WindowMeter extends Limits {
  readonly rule: typeof WINDOW | typeof WINDOW_WITH_REFUSALS;
  readonly tally: Window;
}

export interface BucketMeter extends Limits {
  readonly rule: typeof BUCKET | typeof OUTPUT_BUCKET;
  readonly tally: Bucket;
  /** The requests that it holds when full. Of tokens it holds a minute's. */
  readonly burst: number;
}

export interface RampMeter extends Limits {
  readonly rule: typeof RAMP;
  /** The last minute's input. */
  readonly tally: Window;
  /** Each slot's tokens are the highest that `tally` stood at in it. */
  readonly peaks: Window;
}

export interface PoolMeter extends Limits {
  readonly rule: typeof SHARED | typeof HELD | typeof GUARANTEE;
  readonly tally: Window;
  /** On `HELD`: how many tokens of the call last admitted its guarantee covered. */
  lastCovered?: number;
  /** On `GUARANTEE`: when it was set or last raised. */
  readonly raisedAt?: number;
}

/** What a lending project has put into the window of held guarantees, and where. */
export interface Claim {
  readonly spanMs: typeof CLAIM_SPAN_MS;
  at: number;
  /** When it was last idle. */
  since: number;
  slot: number;
  requests: number;
  tokens: number;
  changed: boolean;
}

export interface ClaimMeter extends Limits {
  readonly rule: typeof CLAIM;
  readonly tally: Claim;
}

/** One holder's use, and what it may reach. */
export type Meter = WindowMeter | BucketMeter | RampMeter | PoolMeter | ClaimMeter;
export type Rule = Meter['rule'];
