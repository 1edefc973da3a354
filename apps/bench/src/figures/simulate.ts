import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runTokenweir } from '../built.js';
import { counted } from '../counted.js';
import { type Figure, type Sized, timed } from '../figure.js';
import { requireEqual } from '../ledger/require-equal.js';
import { scratchFolder } from '../scratch.js';

const FROM = Date.parse('2025-01-01T00:00Z');

/** Ten calls a second from 20 projects, at about twice the limit that is tried. */
function logOf(rows: number): string {
  const lines = Array.from({ length: rows }, (_, row) =>
    [
      new Date(FROM + row * 100).toISOString(),
      (row * 7919) % 1800,
      row % 200,
      `project-${row % 20}`,
    ].join(),
  );
  return `timestamp,input_tokens,output_tokens,project\n${lines.join('\n')}\n`;
}

export const figure: Figure<Sized> = {
  unit: 'ms',
  cases: [100_000, 1_000_000].map((size) => ({
    label: `simulate, ${counted(size, 'row')}`,
    size,
    isLong: true,
  })),
  start() {
    const file = join(scratchFolder(), 'calls.csv');
    return Promise.resolve({
      stop: () => Promise.resolve(),
      async read({ size }) {
        await writeFile(file, logOf(size));
        const command = runTokenweir(['simulate', file, '--tpm', '300k', '--json'], {});
        const { ms, result } = await timed(() => command.exited);
        if (result !== 0) throw new Error(command.output);
        const { admitted, refused } = JSON.parse(command.output) as {
          admitted: number;
          refused: number;
        };
        requireEqual('the calls decided', admitted + refused, size);
        return ms;
      },
    });
  },
};
