import { GUARANTEE, RAMP, WINDOW, WINDOW_WITH_REFUSALS } from '#kernel';
import { peaksKey } from '../meter-key.js';
import type { Correction, History, MeterSpec, PastUse, Reading, Verdict } from '../meter-spec.js';
import {
  ADD,
  ADMIT,
  ADMIT_IF_KNOWN,
  ADMITTED,
  CORRECT,
  HISTORY,
  MEASURE_TOKENS,
  METERS,
  RAISE,
  READ,
  UNCOUNT,
} from './format.js';

/** Writes operations as a program, naming each key and each meter list once. */
export class Batch {
  readonly keys: string[] = [];
  readonly program: number[] = [];
  private readonly keyIndexes = new Map<string, number>();
  private readonly listIndexes = new Map<readonly MeterSpec[], number>();

  admit(meters: readonly MeterSpec[], tokens: number, input: number, ifKnown = false): void {
    const list = this.listIndex(meters);
    this.program.push(ifKnown ? ADMIT_IF_KNOWN : ADMIT, list, tokens, input);
  }

  read(meters: readonly MeterSpec[]): void {
    const list = this.listIndex(meters);
    this.program.push(READ, list);
  }

  correct({ key, spanMs, slot, tokens }: Correction): void {
    this.program.push(CORRECT, this.keyIndex(key), spanMs, slot, tokens);
  }

  add(meter: MeterSpec, use: PastUse): void {
    this.pastUse(ADD, meter, use);
  }

  raise(meter: MeterSpec, use: PastUse): void {
    this.pastUse(RAISE, meter, use);
  }

  uncount(meter: MeterSpec, slot: number, ageMs: number): void {
    const list = this.listIndex([meter]);
    this.program.push(UNCOUNT, list, ageMs, slot);
  }

  history(meters: readonly MeterSpec[]): void {
    const list = this.listIndex(meters);
    this.program.push(HISTORY, list);
  }

  private pastUse(operation: number, meter: MeterSpec, { ageMs, requests, tokens }: PastUse): void {
    const list = this.listIndex([meter]);
    this.program.push(operation, list, ageMs, requests, tokens);
  }

  private listIndex(meters: readonly MeterSpec[]): number {
    let index = this.listIndexes.get(meters);
    if (index === undefined) {
      index = this.listIndexes.size;
      this.listIndexes.set(meters, index);
      this.program.push(METERS, meters.length);
      for (const {
        rule = WINDOW,
        key,
        spanMs,
        requestLimit,
        tokenLimit,
        burst = requestLimit,
        raisedAt = 0,
      } of meters) {
        this.program.push(rule, this.keyIndex(key), spanMs, requestLimit, tokenLimit);
        if (rule === GUARANTEE) this.program.push(raisedAt);
        else if (rule > WINDOW_WITH_REFUSALS)
          this.program.push(rule === RAMP ? this.keyIndex(peaksKey(key)) : burst);
      }
    }
    return index;
  }

  private keyIndex(key: string): number {
    let index = this.keyIndexes.get(key);
    if (index === undefined) {
      index = this.keys.push(key) - 1;
      this.keyIndexes.set(key, index);
    }
    return index;
  }
}

/** Reads a batch's answer, in the order in which its operations were written. */
export class Answer {
  private at = 0;

  constructor(private readonly numbers: ArrayLike<number>) {}

  verdict(meterCount: number): Verdict {
    const meter = this.next();
    if (meter === ADMITTED) return { obstacle: undefined, readings: this.readings(meterCount) };
    const measure = this.next() === MEASURE_TOKENS ? 'tokens' : 'requests';
    const waitMs = Math.ceil(this.next());
    return {
      obstacle: { meter, measure, waitMs },
      readings: this.readings(meterCount),
    };
  }

  readings(meterCount: number): Reading[] {
    const readings: Reading[] = [];
    while (readings.length < meterCount) {
      readings.push({
        requests: this.next(),
        tokens: this.next(),
        resetMs: Math.max(0, Math.ceil(this.next())),
        slot: this.next(),
      });
    }
    return readings;
  }

  history(meterCount: number): History {
    const now = this.next();
    const slots = Array.from({ length: meterCount }, () =>
      Array.from({ length: this.next() }, () => ({
        at: this.next(),
        requests: this.next(),
        tokens: this.next(),
      })),
    );
    return { now, slots };
  }

  private next(): number {
    return this.numbers[this.at++]!;
  }
}
