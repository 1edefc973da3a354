import type { Limits } from '#policy';
import { dimensionsOf } from '../rate-limits/dimensions.js';
import { limitText } from '../rate-limits/limit-text.js';

/** 8,000,000 TPM · 2,000 RPM */
export function limitsSummary(limits: Limits): string {
  const parts = dimensionsOf(limits).map(
    (name) => `${limitText(limits[name])}\u00a0${name.toUpperCase()}`,
  );
  return parts.join(' · ') || limitText(undefined);
}
