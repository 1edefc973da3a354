import type { Obstacle, Rule, Slot } from '#kernel';

/** A kernel meter whose tally lives in a store, under `key`. */
export interface MeterSpec {
  readonly key: string;
  /** A plain window unless set. */
  readonly rule?: Rule;
  /** 0 for a bucket. */
  readonly spanMs: number;
  readonly requestLimit: number;
  readonly tokenLimit: number;
  readonly burst?: number;
  /** Of a guarantee. */
  readonly raisedAt?: number;
}

/** What a meter holds after an operation. */
export interface Reading {
  readonly requests: number;
  readonly tokens: number;
  /** Until all of it has left the window. */
  readonly resetMs: number;
  /** Where an admitted call was charged. */
  readonly slot: number;
}

export interface Verdict {
  /** Undefined if the call was admitted. */
  readonly obstacle: Obstacle | undefined;
  /** One for each meter, in the order asked. */
  readonly readings: readonly Reading[];
  /** It was decided from this replica's share, while Redis was away. */
  readonly isLocal?: true;
}

/** Whether a call was left undecided, and uncharged, for a day window that the store does not know. */
export function isUnknown({ obstacle }: Verdict): boolean {
  return obstacle?.waitMs === 0;
}

/** What some meters held at `now`, by the store's clock: for each its slots, oldest first. */
export interface History {
  readonly now: number;
  readonly slots: readonly (readonly Slot[])[];
}

export interface PastUse {
  /** Less than the meter's span. */
  readonly ageMs: number;
  readonly requests: number;
  readonly tokens: number;
}

/** Adds `tokens` to what a reservation was charged on one meter; a negative number refunds. */
export interface Correction {
  readonly key: string;
  readonly spanMs: number;
  readonly slot: number;
  readonly tokens: number;
}
