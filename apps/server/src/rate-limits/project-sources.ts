import type { Transaction } from '#database';
import { DIMENSION_UNITS, dimensionsAbove, type Limits } from '#policy';
import {
  type LimitSources,
  limitSourcesOf,
  WITH_LIMIT_SOURCES,
} from '../directory/limit-sources.js';
import { found, Problem } from '../http/problem.js';
import { usableScope } from '../scopes/usable-scope.js';

/** As the caller names them: the model may be an alias. */
export interface ProjectAddress {
  readonly projectId: string;
  readonly model: string;
  readonly scope: string | undefined;
}

export async function readSources(
  tx: Transaction,
  id: string,
  scopeName: string | undefined,
): Promise<LimitSources> {
  const project = found(
    await tx.project.findUnique({ where: { id, deletedAt: null }, include: WITH_LIMIT_SOURCES }),
    'project',
  );
  return limitSourcesOf(project, await usableScope(tx, project.orgId, scopeName));
}

export function refuseAboveCeiling(ceiling: Limits, limits: Limits, model: string): void {
  const errors = dimensionsAbove(ceiling, limits).map((field) => ({
    field,
    message: `must be at most the organization's limit of ${ceiling[field] as number} ${DIMENSION_UNITS[field]} for ${model}`,
  }));
  if (errors.length > 0) throw Problem.inFields('exceeds_org_limit', errors);
}
