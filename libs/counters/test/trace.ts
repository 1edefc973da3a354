import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';

export function readTrace(path) {
  return parse(readFileSync(path), { from: 2 }).map(([time, input, output]) => ({
    at: Date.parse(`${time.replace(' ', 'T')}Z`),
    tokens: Number(input) + Number(output),
  }));
}
