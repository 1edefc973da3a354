import { expect, it } from 'vitest';
import { parseAmount } from './amounts.js';

it.each([
  ['8,000,000', 8_000_000],
  ['8000000', 8_000_000],
  ['8M', 8_000_000],
  [' 8 m ', 8_000_000],
  ['1.5k', 1500],
  ['1.005k', 1005],
  ['2B', 2e9],
  ['1T', 1e12],
  ['0', 0],
])('reads %j as %d', (text, amount) => {
  expect(parseAmount(text)).toEqual({ amount });
});

it.each([
  ['8.000', 'commas between thousands'],
  ['1.5', 'whole number'],
  ['1,5k', 'such as 8,000,000 or 8M'],
  ['0,500', 'such as'],
  ['80,00', 'such as'],
  ['8.000.000', 'such as'],
  ['-1', 'such as'],
  ['1e6', 'such as'],
  ['M', 'such as'],
  ['1.2345k', 'That is 1234.5.'],
  ['1.1T', 'at most 1,000,000,000,000'],
])('refuses %j and says why', (text, reason) => {
  expect(parseAmount(text)).toEqual({ error: expect.stringContaining(reason) });
});
