import {
  admit,
  chargePast,
  correct,
  GUARANTEE,
  HELD,
  isBucket,
  isClaim,
  isNew,
  type Meter,
  msUntilEmpty,
  msUntilFull,
  type Obstacle,
  PARTS,
  raiseTo,
  RAMP,
  SHARED,
  takenFromPool,
  type Tally,
  tokensFullAt,
  uncount,
  type Window,
  WINDOW_WITH_REFUSALS,
} from '#kernel';
import {
  ADD,
  ADMIT,
  ADMITTED,
  CORRECT,
  MEASURE_REQUESTS,
  MEASURE_TOKENS,
  METERS,
  MINUTE_MS,
  PEAKS_SPAN_MS,
  RAISE,
  READ,
  UNCOUNT,
} from './format.js';
import { writeHistory } from './history.js';

/** Gives the tally of the batch's nth key, brought up to the batch's time; the same one each time. */
export type OpenTally = (key: number, spanMs: number) => Tally;

function findNewDay(meters: readonly Meter[]): Obstacle | undefined {
  for (let meter = 0; meter < meters.length; meter++) {
    const { tally } = meters[meter]!;
    if (tally.spanMs > MINUTE_MS && isNew(tally as Window))
      return { meter, measure: 'requests', waitMs: 0 };
  }
  return undefined;
}

/** Writes the reading of a meter that is no plain window at `answer[out]`. */
function readOther(
  meters: readonly Meter[],
  index: number,
  now: number,
  answer: number[],
  out: number,
): void {
  const meter = meters[index]!;
  const { tally } = meter;
  let [requests, tokens, resetMs, slot] = [0, 0, 0, 0];
  if (isBucket(tally)) {
    [requests, tokens] = [Math.ceil(tally.requests / PARTS), Math.ceil(tally.tokens / PARTS)];
    [resetMs, slot] = [msUntilFull(tally), tokensFullAt(tally)];
  } else if (meter.rule === HELD) {
    tokens = meter.lastCovered ?? 0;
  } else if (!isClaim(tally)) {
    slot = tally.newest;
    if (meter.rule === SHARED) {
      requests = takenFromPool(meters, index, 'requests', now);
      tokens = takenFromPool(meters, index, 'tokens', now);
      // Its own window starts anew with each change of guarantees; the organization's does not.
      resetMs = msUntilEmpty(meters[0]!.tally as Window, now);
    } else {
      [requests, tokens, resetMs] = [tally.requests, tally.tokens, msUntilEmpty(tally, now)];
    }
  }
  answer[out] = requests;
  answer[out + 1] = tokens;
  answer[out + 2] = resetMs;
  answer[out + 3] = slot;
}

/** Runs a program in order, at one instant. Every store calls this: Redis runs it compiled to Lua. */
export function runBatch(program: readonly number[], open: OpenTally, now: number): number[] {
  const lists: Meter[][] = [];
  const answer: number[] = [];
  const end = program.length;
  let at = 0;
  // Lua searches for a table's length, so appending by index is markedly faster than push.
  let out = 0;

  while (at < end) {
    const operation = program[at]!;
    if (operation === METERS) {
      const count = program[at + 1]!;
      const meters: Meter[] = [];
      at += 2;
      for (let index = 0; index < count; index++) {
        const rule = program[at]!;
        const tally = open(program[at + 1]!, program[at + 2]!);
        const meter: Record<string, unknown> = {
          rule,
          tally,
          requestLimit: program[at + 3],
          tokenLimit: program[at + 4],
        };
        at += 5;
        if (rule > WINDOW_WITH_REFUSALS) {
          if (rule === RAMP) meter.peaks = open(program[at]!, PEAKS_SPAN_MS);
          else if (rule === GUARANTEE) meter.raisedAt = program[at];
          else meter.burst = program[at];
          at += 1;
        }
        meters[index] = meter as unknown as Meter;
      }
      lists.push(meters);
    } else if (operation === CORRECT) {
      correct(open(program[at + 1]!, program[at + 2]!), program[at + 3]!, program[at + 4]!, now);
      at += 5;
    } else if (operation > CORRECT) {
      const meters = lists[program[at + 1]!]!;
      const meter = meters[0]!;
      if (operation <= RAISE) {
        const time = now - program[at + 2]!;
        if (operation === ADD) chargePast(meter, program[at + 3]!, program[at + 4]!, time);
        else raiseTo(meter.tally as Window, program[at + 3]!, program[at + 4]!, time);
        at += 5;
      } else if (operation === UNCOUNT) {
        uncount(meter.tally, program[at + 3]!, program[at + 2]!);
        at += 4;
      } else {
        writeHistory(meters, now, answer);
        out = answer.length;
        at += 2;
      }
    } else {
      const meters = lists[program[at + 1]!]!;
      at += 2;
      if (operation !== READ) {
        let obstacle: Obstacle | undefined;
        if (operation !== ADMIT) obstacle = findNewDay(meters);
        obstacle ??= admit(meters, program[at]!, program[at + 1]!, now);
        at += 2;
        if (obstacle === undefined) {
          answer[out] = ADMITTED;
          out += 1;
        } else {
          answer[out] = obstacle.meter;
          answer[out + 1] = obstacle.measure === 'tokens' ? MEASURE_TOKENS : MEASURE_REQUESTS;
          answer[out + 2] = obstacle.waitMs;
          out += 3;
        }
      }
      const count = meters.length;
      for (let index = 0; index < count; index++) {
        const { rule, tally } = meters[index]!;
        if (rule > WINDOW_WITH_REFUSALS && rule !== RAMP) {
          readOther(meters, index, now, answer, out);
        } else {
          const window = tally as Window;
          answer[out] = window.requests;
          answer[out + 1] = window.tokens;
          // `msUntilEmpty`, inlined since a call is dear in Lua. The reader clamps it at zero.
          answer[out + 2] = window.open.at - now + window.spanMs;
          answer[out + 3] = window.newest;
        }
        out += 4;
      }
    }
  }
  return answer;
}
