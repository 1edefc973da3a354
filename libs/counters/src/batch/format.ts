/**
 * A batch is a list of keys and a program, a flat list of numbers. Its answer is another
 * flat list. Both cross to Redis as packed doubles, at one call each way to convert.
 *
 *   operation                      answer
 *   METERS  count meter...         none; defines the next meter list
 *   ADMIT   list tokens input      ADMITTED, or meter measure waitMs; then reading...
 *   ADMIT_IF_KNOWN, likewise       the same, with a wait of 0 for a day window that is new
 *   ADD     list age requests tokens, and RAISE likewise: none; they act on the list's one meter
 *   UNCOUNT list age slot          none; likewise
 *   HISTORY list                   now; then for each meter a count, and so many `at requests tokens`
 *   READ    list                   reading...
 *   CORRECT key span slot tokens   none
 *
 * `key` and `list` are indexes. A meter is `rule key span requestLimit tokenLimit`, and then a
 * bucket's burst, the key of a ramp's peaks or a guarantee's time. A reading is `requests tokens resetMs slot`. In a
 * pool, `SHARED` reads as all that the project cannot have, and `HELD` as the tokens that its
 * guarantee covered of this call.
 */
export const METERS = 0;
export const ADMIT = 1;
export const ADMIT_IF_KNOWN = 2;
export const READ = 3;
export const CORRECT = 4;
export const ADD = 5;
export const RAISE = 6;
export const UNCOUNT = 7;
export const HISTORY = 8;

export const ADMITTED = -1;

/** A window that is longer than this is not to start again empty. */
export const MINUTE_MS = 60_000;

/** A ramp compares the last minute with the older half of this: 15 to 30 minutes ago. */
export const PEAKS_SPAN_MS = 30 * 60_000;

export const MEASURE_REQUESTS = 0;
export const MEASURE_TOKENS = 1;
