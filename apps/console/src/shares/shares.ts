import { type Dimension, type Limits, mapLimits } from '#policy';
import type { Schemas } from '../api/client.js';
import { formatCount } from '../format/numbers.js';

/** A project's part of the ceiling, or with no `projectId` that of all the others. */
export interface Share {
  readonly projectId?: string;
  readonly projectName: string;
  readonly limits: Limits;
  readonly used: Limits;
  readonly refused: Schemas['RefusedByDto'];
  /** In effect. */
  readonly guaranteed: Limits;
  readonly lends?: boolean;
}

/** By age, not by rank, so that nothing changes place as use does. */
export function toShares({ items, others, guaranteed }: Schemas['SharesDto']): Share[] {
  const named = items
    .toSorted((a, b) => (a.projectId < b.projectId ? -1 : 1))
    .map(({ guarantee, ...item }) => ({
      ...item,
      guaranteed: guarantee?.effective ?? {},
      lends: guarantee?.lendWhenIdle,
    }));
  const rest = {
    ...others,
    projectName: formatCount(others.count, 'other project'),
    guaranteed: mapLimits(guaranteed ?? {}, (all, name) => all - sumOf(named, 'guaranteed', name)),
  };
  return others.count > 0 ? [...named, rest] : named;
}

export type Stack = 'limits' | 'guaranteed' | 'used';

export function sumOf(shares: readonly Share[], of: Stack, dimension: Dimension): number {
  return shares.reduce((sum, share) => sum + (share[of][dimension] ?? 0), 0);
}

/** What a project's guarantee keeps from the others now. A silent lender's keeps nothing. */
export function unusedOf(
  { guaranteed, lends, used, refused }: Share,
  dimension: Dimension,
): number {
  const isSilent =
    !Object.values(used).some(Boolean) && refused.organization + refused.project === 0;
  return lends && isSilent ? 0 : Math.max(0, (guaranteed[dimension] ?? 0) - (used[dimension] ?? 0));
}
