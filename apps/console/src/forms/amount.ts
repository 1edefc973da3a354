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

/** A form's rule for dollars that may be left blank. */
export function validateUsd(text: string): string | undefined {
  return /^(\d+(\.\d+)?)?$/.test(text.trim())
    ? undefined
    : 'Enter dollars with no sign or commas, such as 1500 or 99.50.';
}

export function requireUsd(text: string): string | undefined {
  return text.trim() ? validateUsd(text) : 'Enter an amount.';
}
