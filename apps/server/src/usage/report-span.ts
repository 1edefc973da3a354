import { MAX_REPORT_ITEMS } from '#ledger';
import { Problem } from '../http/problem.js';

/** All time, unless the query says otherwise. */
export function spanOf(query: { from?: string; to?: string }): { from: number; to: number } {
  const [from, to] = [Date.parse(query.from ?? '1970-01-01'), Date.parse(query.to ?? '9999-01-01')];
  if (to < from) throw Problem.invalid('to', 'must not be before from');
  return { from, to };
}

export function reportTooLarge(): Problem {
  return new Problem(
    'report_too_large',
    `The report has over ${MAX_REPORT_ITEMS} items. Ask for a shorter time or fewer groups.`,
  );
}
