import type { Transaction } from '#database';
import {
  type LimitSources,
  limitSourcesOf,
  WITH_LIMIT_SOURCES,
} from '../directory/limit-sources.js';
import { found } from '../http/problem.js';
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
