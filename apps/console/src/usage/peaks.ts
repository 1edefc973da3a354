import { NO_SCOPE } from '#policy';
import { boundsOf, type Span } from './ranges.js';
import { type Narrowed, readRows, type Report, type Rows } from './reports.js';

export type Peak = Rows['peaks'];

export const UNITS = ['tokens', 'requests'] as const;
export type Unit = (typeof UNITS)[number];

export function limitOf(peak: Peak, unit: Unit): number | null {
  return unit === 'tokens' ? peak.tokenLimit : peak.requestLimit;
}

export function shareOf(peak: Peak, unit: Unit): number {
  const limit = limitOf(peak, unit);
  const ofRange = unit === 'tokens' ? peak.tokenUtilization : peak.requestUtilization;
  return ofRange ?? (limit ? peak[unit] / limit : 0);
}

function isFuller(peak: Peak, than: Peak | undefined, unit: Unit): boolean {
  return !than || (shareOf(peak, unit) - shareOf(than, unit) || peak[unit] - than[unit]) > 0;
}

export function fullest(peaks: readonly Peak[], unit: Unit): Peak | undefined {
  return peaks.reduce<Peak | undefined>(
    (top, peak) => (isFuller(peak, top, unit) ? peak : top),
    undefined,
  );
}

/** A limit is for one model in one scope, so this reads the pair that came nearest to its own. */
export async function readFullestPair(
  report: Report<'peaks'>,
  unit: Unit,
  span: Span,
  narrowed: Narrowed,
): Promise<Peak[]> {
  const query = { ...narrowed, ...boundsOf(span) };
  let untried = await readRows(report, { ...query, interval: 'all' });
  let best: Peak[] = [];
  // The ranking is by whole hours, so its top may lie just before a range of minutes, or in a
  // day that ended with a higher limit.
  for (;;) {
    const next = fullest(untried, unit);
    if (!next || !isFuller(next, fullest(best, unit), unit)) return best;
    const { model, scope } = next;
    const peaks = await readRows(report, {
      ...query,
      model,
      scope: scope ?? NO_SCOPE,
      interval: span.interval,
    });
    const top = fullest(peaks, unit);
    if (top && isFuller(top, fullest(best, unit), unit)) best = peaks;
    untried = untried.filter((peak) => peak.model !== model || peak.scope !== scope);
  }
}
