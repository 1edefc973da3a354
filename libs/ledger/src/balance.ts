import type { ChangeSet, Organization } from '#database';
import { costsMoney, paysInAdvance, Usd } from '#policy';
import { LEDGER } from './actor.js';
import { allowanceUseByModel, termsOf } from './terms.js';

/** Usage draws on the balance from now on. Nothing from before does: that was for the bill. */
export async function makePrepaid(
  { tx }: ChangeSet,
  org: Organization,
  now: number,
): Promise<void> {
  const fresh = {
    balanceUsd: Usd.max(0, org.balanceUsd.toFixed()).toFixed(),
    balanceSince: new Date(now),
  };
  await tx.organization.update({
    where: { id: org.id },
    data: { prepaid: true, ...(!paysInAdvance(org) && fresh) },
  });
}

export function addToBalance(
  { tx }: ChangeSet,
  id: string,
  amountUsd: string,
): Promise<Organization> {
  return tx.organization.update({ where: { id }, data: { balanceUsd: { increment: amountUsd } } });
}

/** Records who can no longer pay for a model that they just used, which makes every replica look again. */
export async function noteExhaustedBalances(
  { tx, record }: ChangeSet,
  used: { orgId: string; model: string }[],
): Promise<void> {
  const orgs = await tx.organization.findMany({
    where: { id: { in: used.map(({ orgId }) => orgId) }, balanceUsd: { lte: 0 } },
    include: { allowanceUse: true },
  });
  if (orgs.length === 0) return;
  const orgsById = new Map(orgs.map((org) => [org.id, org]));
  const termsByModel = new Map((await tx.model.findMany()).map((row) => [row.model, termsOf(row)]));

  for (const { orgId, model } of used) {
    const [org, terms] = [orgsById.get(orgId), termsByModel.get(model)];
    if (!org || !terms || !costsMoney(terms, allowanceUseByModel(org.allowanceUse).get(model)))
      continue;
    const after = { model, balanceUsd: org.balanceUsd.toFixed() };
    record({ action: 'balance.exhausted', target: orgId, orgId, after, actor: LEDGER });
  }
}
