import {
  Backlog,
  type Counting,
  type Holder,
  meterKey,
  type MeterSpec,
  type Verdict,
} from '#counters';
import type { Obstacle } from '#kernel';
import { type Limits, type MeterPlan, type Model, planMeters } from '#policy';
import { Problem } from '../http/problem.js';

export type BoundMeter = MeterPlan & MeterSpec;

/** The meters that hold a project, or an organization, to its limits. */
export function metersOf(model: Model, holder: Holder, limits: Limits): BoundMeter[] {
  return bind(planMeters(model, holder.projectId ? 'project' : 'organization', limits), holder);
}

export function bind(plans: MeterPlan[], holder: Holder): BoundMeter[] {
  return plans.map((plan) => ({ ...plan, key: keyOf(plan, holder) }));
}

export function keyOf(
  { level, spanMs, tag }: Pick<MeterPlan, 'level' | 'spanMs' | 'tag'>,
  holder: Holder,
): string {
  return meterKey(level === 'project' ? holder : { ...holder, projectId: undefined }, spanMs, tag);
}

export function isDayMeter({ spanMs }: MeterPlan): boolean {
  return spanMs > 60_000;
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
