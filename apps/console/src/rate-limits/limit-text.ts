import type { Limits } from '#policy';
import { formatList, formatNumber } from '../format/numbers.js';
import { dimensionsOf } from './dimensions.js';

export function limitText(limit: number | undefined): string {
  return limit === undefined ? 'No limit' : formatNumber(limit);
}

/** 2,000,000 TPM and 500 RPM */
export function limitsText(limits: Limits): string {
  return formatList(
    dimensionsOf(limits).map((name) => `${limitText(limits[name])} ${name.toUpperCase()}`),
  );
}
