import { type Allocation, type Dimension, DIMENSION_UNITS, type Level, type Limits } from '#policy';
import type { Schemas } from '../api/client.js';
import { formatCount, formatNumber, formatPercent, LOCALE } from '../format/numbers.js';
import type { OrgRow } from '../rate-limits/holder.js';

/** A project's part of the ceiling, or with no `projectId` that of all the others. */
export interface Share {
  readonly projectId?: string;
  readonly projectName: string;
  readonly limits: Limits;
  readonly used: Limits;
  readonly refused: Schemas['RefusedByDto'];
}

const MOST_CAUSES = 3;
const list = new Intl.ListFormat(LOCALE);

const VERDICTS: Record<Allocation, [comparison: string, meaning: string]> = {
  under: ['less than', 'Each can use all of its own limit, and the rest of the ceiling lies idle.'],
  equal: ['the same as', 'Each can use all of its own limit, whatever the others do.'],
  over: ['more than', 'A project can be refused below its own limit when others fill the ceiling.'],
};

/** By age, not by rank, so that nothing changes place as use does. */
export function toShares({ items, others }: Schemas['SharesDto']): Share[] {
  const named = items.toSorted((a, b) => (a.projectId < b.projectId ? -1 : 1));
  const rest = { ...others, projectName: formatCount(others.count, 'other project') };
  return others.count > 0 ? [...named, rest] : named;
}

export function allocationWords(row: OrgRow, dimension: Dimension): [string, string] {
  const [comparison, meaning] = VERDICTS[row.allocation[dimension] ?? 'under'];
  const sum = formatNumber(row.projectSum[dimension] ?? 0);
  const ceiling = formatNumber(row.limits[dimension] ?? 0);
  return [
    `The projects' limits add up to ${comparison} the ceiling:`,
    `${sum} against ${ceiling} ${DIMENSION_UNITS[dimension]}. ${meaning}`,
  ];
}

/** Who is refused because of whom, the worst hit first. */
export function refusalWords(row: OrgRow, shares: readonly Share[]): string[] {
  const refusedAt = (level: Level, where: (share: Share) => string): string[] =>
    shares
      .filter(({ refused }) => refused[level] > 0)
      .sort((a, b) => b.refused[level] - a.refused[level])
      .map((share) => {
        const calls = formatCount(share.refused[level], 'call');
        return `${share.projectName} had ${calls} refused at ${where(share)}.`;
      });
  return [
    ...refusedAt('organization', (share) => ceilingWords(row, shares, share)),
    ...refusedAt('project', ({ projectId }) => (projectId ? 'its own limit' : 'their own limits')),
  ];
}

function ceilingWords(row: OrgRow, shares: readonly Share[], refused: Share): string {
  const { dimension } = refused.refused;
  if (!dimension) return 'the ceiling';
  const ceiling = `the ${dimension.toUpperCase()} ceiling`;
  const limit = row.limits[dimension];
  if (limit === 0) return `${ceiling}, which is zero`;
  if (!limit || !row.used[dimension]) return `${ceiling}, which is free again`;
  const causes = shares
    .map((share) => ({ share, part: (share.used[dimension] ?? 0) / limit }))
    .filter(({ part }) => part >= 0.01)
    .sort((a, b) => b.part - a.part)
    .slice(0, MOST_CAUSES)
    .map(({ share, part }) => {
      const who = share === refused && share.projectId ? 'its own calls' : share.projectName;
      return `${who} (${formatPercent(part)})`;
    });
  return causes.length > 0 ? `${ceiling}, now taken by ${list.format(causes)}` : ceiling;
}
