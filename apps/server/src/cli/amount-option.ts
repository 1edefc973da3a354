import { InvalidArgumentError } from 'commander';
import { parseAmount } from '#policy';

/** 8M, 1.5k or 8,000,000 */
export function readAmount(text: string): number {
  const { amount, error = 'Enter an amount.' } = parseAmount(text);
  if (amount === undefined) throw new InvalidArgumentError(error);
  return amount;
}
