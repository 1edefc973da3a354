import type { Budget as BudgetRow, ShadowLimit, Transaction } from '#database';
import { allowanceUseByModel } from '#ledger';
import {
  type Allowance,
  type Budget,
  type BudgetKind,
  longestStop,
  mayUseScope,
  paysInAdvance,
  type Stop,
} from '#policy';
import { type GuaranteesByModel, readGuarantees } from '../guarantees/read-guarantees.js';
import { type LimitSources, limitSourcesOf, WITH_CEILING } from './limit-sources.js';

/** All that a decision needs to know of a key. The ledger records a change when its part flips. */
export interface KeyRecord extends LimitSources {
  readonly keyId: string;
  readonly expiresAt: number;
  readonly scopeAllowed: boolean;
  readonly budgetStop: Stop | undefined;
  readonly outOfCredit: boolean;
  readonly guarantees: GuaranteesByModel;
  /** The project's, in the key's scope. */
  readonly shadows: readonly Pick<ShadowLimit, 'id' | 'model' | 'limits'>[];
  readonly allowanceUse: ReadonlyMap<string, Allowance>;
}

const SPENT = { reachedPercent: 100 };

function toBudget(row: BudgetRow): Budget {
  return { ...row, kind: row.kind as BudgetKind, monthlyUsd: row.monthlyUsd.toFixed() };
}

export async function readKeys(
  prisma: Transaction,
  hashes: string[],
): Promise<Map<string, KeyRecord>> {
  const org = {
    include: {
      ...WITH_CEILING,
      allowanceUse: true,
      budgets: { where: { ...SPENT, projectId: null } },
    },
  };
  const keys = await prisma.apiKey.findMany({
    where: { secretHash: { in: hashes }, deletedAt: null },
    include: {
      project: { include: { overrides: true, shadows: true, budgets: { where: SPENT }, org } },
    },
  });
  if (keys.length === 0) return new Map();
  const guaranteesOf = await readGuarantees(
    prisma,
    keys.map(({ project }) => project.orgId),
    keys.map(({ project }) => project.id),
  );
  return new Map(
    keys.map(({ id, secretHash, scope, expiresAt, project }) => [
      secretHash,
      {
        keyId: id,
        expiresAt: expiresAt?.getTime() ?? Infinity,
        ...limitSourcesOf(project, scope),
        scopeAllowed: mayUseScope(project.org.tier, scope),
        budgetStop: longestStop([...project.org.budgets, ...project.budgets].map(toBudget)),
        outOfCredit: paysInAdvance(project.org) && project.org.balanceUsd.lte(0),
        guarantees: guaranteesOf(project.orgId, scope),
        shadows: project.shadows.filter((shadow) => shadow.scope === scope),
        allowanceUse: allowanceUseByModel(project.org.allowanceUse),
      },
    ]),
  );
}
