import type { ChangeSet, Organization } from '#database';
import { Usd } from '#policy';
import { reviewBudgets } from './budgets.js';

export interface Credit {
  readonly orgId: string;
  /** Whose spend it lowers, besides the organization's, and in which month. */
  readonly projectId: string | null;
  readonly month: string;
  readonly amountUsd: string;
}

/** The most that a credit can take off. */
export async function creditable(
  { tx }: ChangeSet,
  { orgId, projectId, month }: Credit,
): Promise<Usd> {
  const holders = projectId ? [orgId, projectId] : [orgId];
  const rows = await tx.monthlySpend.findMany({ where: { holderId: { in: holders }, month } });
  return rows.length < holders.length
    ? new Usd(0)
    : Usd.min(...rows.map(({ usd }) => usd.toFixed()));
}

/** Takes an amount off the bill. The usage stays in the reports; the tier and the balance stay too. */
export async function credit(
  change: ChangeSet,
  { orgId, projectId, month, amountUsd }: Credit,
  now: number,
): Promise<Organization> {
  const { tx } = change;
  const less = { decrement: amountUsd };
  await tx.monthlySpend.updateMany({
    where: { holderId: { in: [orgId, projectId ?? orgId] }, month },
    data: { usd: less },
  });
  await reviewBudgets(change, [orgId], now);
  return tx.organization.update({ where: { id: orgId }, data: { billedUsd: less } });
}
