import type { Transaction } from '#database';
import { readCeiling } from '../directory/limit-sources.js';
import { Problem } from '../http/problem.js';

export function invalidTier(message: string): Problem {
  return Problem.inFields('invalid_tier', [{ field: 'tier', message }]);
}

export async function demandTier(tx: Transaction, level: number): Promise<void> {
  if (!(await tx.tier.findUnique({ where: { level } })))
    throw invalidTier(`must be one that exists, and ${level} does not`);
}

export async function tierIn(tx: Transaction, orgId: string, scope: string): Promise<number> {
  return (await readCeiling(tx, orgId, scope)).tier;
}

export async function setScopeTier(
  tx: Transaction,
  orgId: string,
  scope: string,
  tier: number,
): Promise<void> {
  await tx.scopeTier.upsert({
    where: { orgId_scope: { orgId, scope } },
    create: { orgId, scope, tier },
    update: { tier },
  });
}
