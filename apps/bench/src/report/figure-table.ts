import { markdownTable } from 'markdown-table';
import { extent, median } from 'simple-statistics';
import type { Reading } from '../figure.js';
import { isVoid, type Void } from '../void.js';

/** Rounded down, so that a figure never prints on the wrong side of its target. */
export function format(value: number): string {
  const scale = Math.abs(value) < 100 ? 10 : 1;
  return (Math.floor(value * scale) / scale).toLocaleString('en-US');
}

function verdict({ target, values }: Reading): string {
  if (!target) return 'none';
  const [bound, isMet] =
    'atLeast' in target
      ? [`at least ${format(target.atLeast)}`, median(values) >= target.atLeast]
      : [`under ${format(target.under)}`, median(values) < target.under];
  return `${bound}, ${isMet ? 'met' : 'missed'}`;
}

export function figureTable(readings: readonly (Reading | Void)[]): string {
  const lines = readings.map((reading) => {
    if (isVoid(reading)) return [reading.label, '', 'void'];
    const { label, unit, values } = reading;
    return [
      label,
      unit,
      format(median(values)),
      extent([...values])
        .map(format)
        .join('–'),
      verdict(reading),
    ];
  });
  return markdownTable([['Work', 'Unit', 'Median', 'Min–max', 'Target'], ...lines], {
    align: ['l', 'l', 'r', 'r', 'l'],
  });
}
