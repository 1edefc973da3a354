import {
  Backlog,
  type Counting,
  type Holder,
  meterKey,
  type MeterSpec,
  MINUTE_MS,
  type Verdict,
} from '#counters';
import type { Obstacle } from '#kernel';
import { type Level, type Limits, type MeterPlan, type Model, planMeters } from '#policy';
import { Problem } from '../http/problem.js';

export type BoundMeter = MeterPlan & MeterSpec;

/** The meters that hold a project, or an organization, to its limits. */
export function metersOf(model: Model, holder: Holder, limits: Limits): BoundMeter[] {
  return bind(planMeters(model, holder.projectId ? 'project' : 'organization', limits), holder);
}

export function bind(plans: MeterPlan[], holder: Holder): BoundMeter[] {
  // In this order: V8 gives each object that adds to a leading spread a shape of its own, and then
  // every read of a meter's field is a slow one.
  return plans.map((plan) => ({ key: keyOf(plan, holder), ...plan }));
}

export function holderAt(level: Level, holder: Holder): Holder {
  return level === 'project' ? holder : { ...holder, projectId: undefined };
}

export function keyOf(
  { level, spanMs, tag }: Pick<MeterPlan, 'level' | 'spanMs' | 'tag'>,
  holder: Holder,
): string {
  return meterKey(holderAt(level, holder), spanMs, tag);
}

export function isDayMeter({ spanMs }: MeterPlan): boolean {
  return spanMs > MINUTE_MS;
}

/** A call to a blocked model is charged to no meter, not even to one that counts refusals. */
export async function blockedVerdict(
  counters: Counting,
  meters: readonly BoundMeter[],
  block: Obstacle,
): Promise<Verdict> {
  return { obstacle: block, readings: await counters.read(meters) };
}

export function countersAway(error: unknown): never {
  throw new Problem(
    'unavailable',
    error instanceof Backlog ? error.message : 'The counters cannot be reached.',
  );
}
