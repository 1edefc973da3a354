import type { ChangeSet, Model } from '#database';
import { type Allowance, costsMoney, type Pricing, type Terms } from '#policy';
import { LEDGER } from './actor.js';

export function termsOf({ pricing, freeTokens, freePixels }: Model): Terms {
  return {
    pricing: pricing as Pricing | null,
    freeTokens: Number(freeTokens),
    freePixels: Number(freePixels),
  };
}

export function allowanceUseByModel(
  rows: readonly { model: string; tokens: bigint | number; pixels: bigint | number }[],
): Map<string, Allowance> {
  return new Map(
    rows.map(({ model, tokens, pixels }) => [
      model,
      { tokens: Number(tokens), pixels: Number(pixels) },
    ]),
  );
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
