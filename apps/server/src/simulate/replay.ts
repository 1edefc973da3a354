import { newTally, PEAKS_SPAN_MS } from '#counters';
import {
  admit,
  bringUpTo,
  correct,
  isBucket,
  type Meter,
  type Obstacle,
  RAMP,
  type Tally,
  tokensFullAt,
  type Window,
} from '#kernel';
import { correctionOf, findBlock, type MeterPlan, type Model, tokensToReserve } from '#policy';
import type { Call } from './call-file.js';

/** The tallies that an organization's projects share. */
export type SharedTallies = Map<string, Tally>;

/** Runs one project's calls through the kernel, on the log's clock. */
export class Replay {
  readonly meters: readonly Meter[];
  /** What the last call reserved. */
  reserved = 0;
  private readonly tallies: Tally[] = [];
  private readonly block: Obstacle | undefined;

  constructor(
    private readonly model: Model,
    readonly plans: readonly MeterPlan[],
    shared: SharedTallies = new Map(),
  ) {
    const open = ({ level, tag }: MeterPlan, spanMs: number): Tally => {
      const key = `${spanMs}${tag}`;
      let tally = newTally(spanMs);
      if (level === 'organization') shared.set(key, (tally = shared.get(key) ?? tally));
      this.tallies.push(tally);
      return tally;
    };
    this.meters = plans.map((plan) => {
      const { rule, requestLimit, tokenLimit, burst } = plan;
      const tally = open(plan, plan.spanMs);
      const peaks = rule === RAMP ? open(plan, PEAKS_SPAN_MS) : undefined;
      return { rule, tally, requestLimit, tokenLimit, burst, peaks } as Meter;
    });
    this.block = findBlock(plans);
  }

  /** A log knows no declared maximum and no duration: a call asks for what it used, and settles at once. */
  decide(call: Call): Obstacle | undefined {
    const { model, plans, meters } = this;
    const { inputTokens: input, outputTokens } = call;
    const now = Math.floor(call.time);
    const tokens = tokensToReserve(model, plans, {
      inputTokens: input,
      maxOutputTokens: outputTokens,
    });
    this.reserved = tokens;
    for (const tally of this.tallies) bringUpTo(tally, now);
    const obstacle = this.block ?? admit(meters, tokens, input, now);
    if (obstacle) return obstacle;
    for (let index = 0; index < plans.length; index++) {
      // What a guarantee covered matters only to a refund, and no call here reserves too much.
      const correction = correctionOf((plans[index] as MeterPlan).charge, { tokens, input }, call);
      if (correction === 0) continue;
      const { tally } = meters[index] as Meter;
      correct(
        tally,
        isBucket(tally) ? tokensFullAt(tally) : (tally as Window).newest,
        correction,
        now,
      );
    }
    return undefined;
  }
}
