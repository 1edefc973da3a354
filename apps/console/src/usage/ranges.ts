import { formatMinute, formatTime, formatUtcDay } from '../format/times.js';

const INTERVAL_MS = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };
export type Interval = keyof typeof INTERVAL_MS;

/** So many intervals, of which the last is under way. */
export interface Span {
  readonly interval: Interval;
  readonly count: number;
}

export const RANGES = {
  '1h': { label: 'Last hour', interval: 'minute', count: 60 },
  '3h': { label: 'Last 3 hours', interval: 'minute', count: 180 },
  '24h': { label: 'Last 24 hours', interval: 'hour', count: 24 },
  '7d': { label: 'Last 7 days', interval: 'day', count: 7 },
  '30d': { label: 'Last 30 days', interval: 'day', count: 30 },
  '90d': { label: 'Last 90 days', interval: 'day', count: 90 },
} as const satisfies Record<string, Span & { label: string }>;

/** The ledger keeps no minutes, so it is asked for the hours that they touch. */
export function inLedger(span: Span): Span {
  return span.interval === 'minute' ? { interval: 'hour', count: span.count / 60 + 1 } : span;
}

export function startsOf({ interval, count }: Span): number[] {
  const step = INTERVAL_MS[interval];
  const last = Math.floor(Date.now() / step);
  return Array.from({ length: count }, (_, index) => (last - count + 1 + index) * step);
}

export function boundsOf(span: Span): { from: string; to: string } {
  const [from = 0] = startsOf(span);
  const to = from + span.count * INTERVAL_MS[span.interval];
  return { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
}

export function tickOf(interval: Interval, start: number): string {
  return interval === 'day' ? formatUtcDay(start) : formatTime(start);
}

export function nameOf(interval: Interval, start: number): string {
  return interval === 'day' ? formatUtcDay(start) : formatMinute(start);
}

export function refreshMsOf({ interval }: Span): number {
  return interval === 'minute' ? 10_000 : 30_000;
}
