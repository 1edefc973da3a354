import type { Database } from '#database';
import { allowanceUseByModel } from '#ledger';
import { type Allowance, longestStop, mayUseScope, paysInAdvance, type Stop } from '#policy';
import { type GuaranteesByModel, readGuarantees } from '../guarantees/read-guarantees.js';
import { type OrgRow, readKeyRows, readOrgRows, type ShadowRow } from './key-rows.js';
import { ceilingOf, limitsByModel, type LimitSources } from './limit-sources.js';

/** All that a decision needs to know of a key. The ledger records a change when its part flips. */
export interface KeyRecord extends LimitSources {
  readonly keyId: string;
  readonly expiresAt: number;
  readonly scopeAllowed: boolean;
  readonly budgetStop: Stop | undefined;
  readonly outOfCredit: boolean;
  readonly guarantees: GuaranteesByModel;
  /** The project's, in the key's scope. */
  readonly shadows: readonly ShadowRow[];
  readonly allowanceUse: ReadonlyMap<string, Allowance>;
}

export async function readKeys(
  { pool, prisma }: Database,
  hashes: string[],
): Promise<Map<string, KeyRecord>> {
  const keys = await readKeyRows(pool, hashes);
  if (keys.length === 0) return new Map();
  const orgIds = [...new Set(keys.map(({ orgId }) => orgId))];
  const [orgs, guaranteesOf] = await Promise.all([
    readOrgRows(pool, orgIds),
    readGuarantees(
      prisma,
      orgIds,
      keys.map(({ projectId }) => projectId),
    ),
  ]);
  // Shared by an organization's keys, of which there may be thousands, since it grows with the models.
  const allowances = new Map(
    [...orgs].map(([id, org]) => [id, allowanceUseByModel(org.allowanceUse)]),
  );
  return new Map(
    keys.map((key) => {
      const { keyId, orgId, projectId, scope } = key;
      const org = orgs.get(orgId) as OrgRow;
      const { tier, orgOverrides } = ceilingOf(org, scope);
      const record: KeyRecord = {
        keyId,
        orgId,
        projectId,
        scope,
        expiresAt: key.expiresAt?.getTime() ?? Infinity,
        tier,
        orgOverrides,
        projectOverrides: limitsByModel(key.overrides, scope),
        scopeAllowed: mayUseScope(org.tier, scope),
        budgetStop: longestStop([...org.spentBudgets, ...key.spentBudgets]),
        outOfCredit: paysInAdvance(org) && !org.hasCredit,
        guarantees: guaranteesOf(orgId, scope),
        shadows: key.shadows,
        allowanceUse: allowances.get(orgId) as Map<string, Allowance>,
      };
      return [key.secretHash, record];
    }),
  );
}
