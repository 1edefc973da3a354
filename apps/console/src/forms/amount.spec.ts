import { expect, it } from 'vitest';
import { amountText, parseAmount } from './amount.js';

it('reads back what a field starts with, a blank included', () => {
  for (const amount of [undefined, 0, 999, 1000, 123_456_789_012])
    expect(parseAmount(amountText(amount))).toEqual({ amount });
});
