import { parseAmount } from '#policy';
import { formatNumber } from '../format/numbers.js';

export { parseAmount };

/** A form's rule for an amount that may be left blank. */
export function validateAmount(text: string | undefined): string | undefined {
  return parseAmount(text ?? '').error;
}

/** What a field starts with. */
export function amountText(amount: number | null | undefined): string {
  return amount === undefined || amount === null ? '' : formatNumber(amount);
}
