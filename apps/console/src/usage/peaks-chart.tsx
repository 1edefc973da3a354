import { SegmentedControl, Text } from '@mantine/core';
import { upperFirst } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { NO_SCOPE } from '#policy';
import type { Schemas } from '../api/client.js';
import { formatCompact, formatNumber, formatPercent } from '../format/numbers.js';
import { QueryState } from '../page/query-state.js';
import { ChartPanel } from './chart-panel.js';
import { boundsOf, type Interval, refreshMsOf, startsOf } from './ranges.js';
import { csvUrl, type Owner, readPeaks } from './reports.js';
import { NothingToChart, TimeChart } from './time-chart.js';
import { useChoice, useFilters } from './use-filters.js';

type Peak = Schemas['PeakDto'];

const UNITS = ['tokens', 'requests'] as const;
const LIMIT_OF = { tokens: 'tokenLimit', requests: 'requestLimit' } as const;
type Unit = (typeof UNITS)[number];

function shareOf(peak: Peak, unit: Unit): number {
  const limit = peak[LIMIT_OF[unit]];
  return limit ? peak[unit] / limit : 0;
}

function fullest(peaks: readonly Peak[], unit: Unit): Peak | undefined {
  return peaks.toSorted((a, b) => shareOf(b, unit) - shareOf(a, unit) || b[unit] - a[unit])[0];
}

/** A limit is for one model in one scope, so this shows the pair that came nearest to its own. */
export function PeaksChart({ owner }: { owner: Owner }): ReactNode {
  const { span, narrowed } = useFilters();
  const { interval } = span;
  const [unit, setUnit] = useChoice('peaks', UNITS, 'tokens');
  const peaks = useQuery({
    queryKey: ['peaks', owner, span, narrowed, unit],
    queryFn: async () => {
      const [starts, bounds] = [startsOf(span), boundsOf(span)];
      const top = fullest(
        await readPeaks(owner, { ...narrowed, ...bounds, interval: 'day' }),
        unit,
      );
      const pair = top && { model: top.model, scope: top.scope ?? NO_SCOPE };
      return {
        starts,
        items: pair ? await readPeaks(owner, { ...pair, ...bounds, interval }) : [],
      };
    },
    refetchInterval: refreshMsOf(span),
  });
  return (
    <ChartPanel
      title="Peak per minute"
      csvUrl={csvUrl(owner, 'peaks', { ...narrowed, ...boundsOf(span), interval })}
      control={
        <SegmentedControl
          aria-label="Peak of"
          size="xs"
          data={UNITS.map((value) => ({ value, label: upperFirst(value) }))}
          value={unit}
          onChange={setUnit}
        />
      }
    >
      {(asTable) => (
        <QueryState query={peaks}>
          {(data) => <Peaks {...data} {...{ unit, interval, asTable }} />}
        </QueryState>
      )}
    </ChartPanel>
  );
}

function Peaks(props: {
  items: Peak[];
  starts: number[];
  unit: Unit;
  interval: Interval;
  asTable: boolean;
}): ReactNode {
  const { items, unit, ...chart } = props;
  const top = fullest(items, unit);
  if (!top) return <NothingToChart>No call was admitted in this range.</NothingToChart>;
  const byStart = new Map(items.map((peak) => [Date.parse(peak.start), peak]));
  const peaks = chart.starts.map((start) => byStart.get(start));
  const used = {
    label: `Peak ${unit}`,
    color: 'var(--series-0)',
    figure: top[unit],
    values: peaks.map((peak) => peak?.[unit] ?? 0),
  };
  const limit = {
    label: 'Limit',
    color: 'var(--mantine-color-error)',
    isLimit: true,
    figure: top[LIMIT_OF[unit]] ?? 0,
    values: peaks.map((peak) => peak?.[LIMIT_OF[unit]] ?? null),
  };
  return (
    <>
      <Text c="dimmed" mb="sm">
        <Text span size="lg" fw={600} c="var(--mantine-color-text)">
          {limit.figure ? formatPercent(shareOf(top, unit)) : formatNumber(top[unit])}
        </Text>{' '}
        {limit.figure ? 'of the limit' : unit} at most, on {top.model}
        {top.scope && ` in ${top.scope}`}
        {!limit.figure && ', with no limit'}
      </Text>
      <TimeChart
        title={used.label}
        plots={limit.figure ? [used, limit] : [used]}
        format={formatNumber}
        formatShort={formatCompact}
        {...chart}
      />
    </>
  );
}
