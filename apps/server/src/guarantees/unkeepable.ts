import {
  addUp,
  type Amounts,
  GUARANTEED_DIMENSIONS,
  guaranteeFault,
  inUnits,
  type Model,
} from '#policy';
import type { ResolvedLimits } from '../directory/limit-sources.js';
import { Problem, type ProblemCode } from '../http/problem.js';
import type { PoolGuarantees } from './read-guarantees.js';

/** Lowering one is always allowed, also under a ceiling that has since dropped below their sum. */
export function refuseWhatCannotBeKept(
  wanted: Amounts,
  projectId: string,
  { model, profile }: Model,
  { limits, orgLimits }: ResolvedLimits,
  pool: PoolGuarantees | undefined,
): void {
  const rows = [...(pool?.byProject.values() ?? [])];
  const others = addUp(
    rows.filter((row) => row.projectId !== projectId).map(({ stated }) => stated),
  );
  for (const field of GUARANTEED_DIMENSIONS) {
    if (wanted[field] <= (pool?.byProject.get(projectId)?.stated[field] ?? 0)) continue;
    const refuse = (code: ProblemCode, message: string): never => {
      throw Problem.inFields(code, [{ field, message }]);
    };
    const [ceiling, ownLimit] = [orgLimits[field], limits[field]];
    const fault = guaranteeFault(profile, {
      amount: wanted[field],
      others: others[field],
      ceiling,
      ownLimit,
    });
    if (fault === 'buckets')
      refuse(
        'dimension_not_counted',
        `cannot be guaranteed under the ${profile} profile, which counts in buckets`,
      );
    if (ceiling === undefined)
      refuse(
        'dimension_not_counted',
        `needs no guarantee: the organization has no such limit for ${model}`,
      );
    else if (fault === 'ceiling')
      refuse(
        'exceeds_org_limit',
        `must be at most ${inUnits(Math.max(0, ceiling - others[field]), field)}: the organization's limit for ${model} is ${ceiling}${others[field] > 0 ? ` and other projects are guaranteed ${others[field]}` : ''}`,
      );
    if (fault === 'own limit')
      refuse(
        'exceeds_project_limit',
        `must be at most the project's own limit of ${inUnits(ownLimit as number, field)} for ${model}`,
      );
  }
}
