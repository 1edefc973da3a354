import { formatNumber } from '../format/numbers.js';

export function limitText(limit: number | undefined): string {
  return limit === undefined ? 'No limit' : formatNumber(limit);
}
