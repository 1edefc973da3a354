import type { Holder } from '#counters';
import { effectiveLimits, fitLimits, type Limits, type Model, planMeters } from '#policy';
import { bind, type BoundMeter } from '../quota/meters.js';

const TAG = 'shadow';

/** The meters that a project would have with `proposal` in place of its own limits, under keys of their own. */
export function shadowMeters(
  model: Model,
  holder: Holder,
  ceiling: Limits,
  proposal: Limits,
): BoundMeter[] {
  const plans = planMeters(model, 'project', effectiveLimits(ceiling, fitLimits(model, proposal)));
  return bind(
    plans.map((plan) => ({ ...plan, tag: TAG + plan.tag })),
    holder,
  );
}

export function isShadowMeter({ tag }: { tag: string }): boolean {
  return tag.startsWith(TAG);
}
