import { Decimal } from 'decimal.js';
import { MAX_AMOUNT } from './limits.js';

const EXPONENTS: Record<string, number> = { k: 3, m: 6, b: 9, t: 12 };
const AMOUNT = /^(?<whole>\d+|[1-9]\d{0,2}(?:,\d{3})+)(?<fraction>\.\d+)? ?(?<suffix>[kmbt]?)$/;

/** With neither, the field was left blank. */
interface Parsed {
  readonly amount?: number;
  readonly error?: string;
}

/** Reads `8,000,000`, `8M` or `1.5k`. What could mean two things is an error, not a guess. */
export function parseAmount(text: string): Parsed {
  const typed = text.trim().toLowerCase();
  if (typed === '') return {};
  const { whole, fraction = '', suffix = '' } = AMOUNT.exec(typed)?.groups ?? {};
  if (whole === undefined) return { error: 'Enter a whole number, such as 8,000,000 or 8M.' };
  // In much of the world 8.000 is eight thousand.
  if (fraction && !suffix)
    return { error: 'Enter a whole number, with commas between thousands: 8,000.' };
  // Multiplying would round to 20 digits.
  const amount = new Decimal(`${whole.replaceAll(',', '')}${fraction}e${EXPONENTS[suffix] ?? 0}`);
  if (!amount.isInteger()) return { error: `That is ${amount.toFixed()}. Enter a whole number.` };
  if (amount.greaterThan(MAX_AMOUNT))
    return { error: `Enter at most ${MAX_AMOUNT.toLocaleString('en-US')}.` };
  return { amount: amount.toNumber() };
}
