import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { formatCompact, formatNumber, formatUsd } from '../format/numbers.js';
import { QueryState } from '../page/query-state.js';
import { type Breakdown, type GroupName, GROUPS, readBreakdown } from './breakdown.js';
import { ChartPanel } from './chart-panel.js';
import { boundsOf, inLedger, refreshMsOf } from './ranges.js';
import { csvUrl, type Owner, readRefusalCounts, readUsage } from './reports.js';
import { NothingToChart, TimeChart } from './time-chart.js';
import { useFilters } from './use-filters.js';

const COUNTED = { format: formatNumber, formatShort: formatCompact };
const METRICS = {
  Tokens: { ...COUNTED, report: 'usage', empty: 'No tokens were used in this range.' },
  Spend: {
    format: formatUsd,
    formatShort: formatUsd,
    allowDecimals: true,
    report: 'usage',
    empty: 'Nothing was billed in this range.',
  },
  Refusals: { ...COUNTED, report: 'refusal-counts', empty: 'No call was refused in this range.' },
} as const;

interface Props {
  readonly owner: Owner;
  readonly metric: keyof typeof METRICS;
  readonly group: GroupName;
  readonly control?: ReactNode;
}

export function BreakdownChart({ owner, metric, group, control }: Props): ReactNode {
  const { report, empty, ...formats } = METRICS[metric];
  const { span: range, narrowed } = useFilters();
  const span = report === 'usage' ? inLedger(range) : range;
  const { interval } = span;
  const read = (): Promise<Breakdown> => {
    const shape = [GROUPS[group], span, narrowed] as const;
    if (metric === 'Refusals')
      return readBreakdown(
        { read: (query) => readRefusalCounts(owner, query), amountOf: ({ count }) => count },
        ...shape,
      );
    return readBreakdown(
      {
        read: (query) => readUsage(owner, query),
        amountOf: (row) =>
          metric === 'Spend' ? Number(row.billedUsd) : row.inputTokens + row.outputTokens,
      },
      ...shape,
    );
  };
  const breakdown = useQuery({
    queryKey: ['breakdown', owner, metric, group, span, narrowed],
    queryFn: read,
    refetchInterval: refreshMsOf(range),
  });
  const csv = csvUrl(owner, report, {
    ...narrowed,
    ...boundsOf(span),
    groupBy: `${interval},${GROUPS[group].groupBy}`,
  });

  return (
    <ChartPanel title={metric} csvUrl={csv} control={control}>
      {(asTable) => (
        <QueryState query={breakdown}>
          {({ starts, series }) =>
            series.length === 0 ? (
              <NothingToChart>{empty}</NothingToChart>
            ) : (
              <>
                <Text c="dimmed" mb="sm">
                  <Text span size="lg" fw={600} c="var(--mantine-color-text)">
                    {formats.format(series.reduce((sum, { total }) => sum + total, 0))}
                  </Text>{' '}
                  in all{metric === 'Spend' && ', before credits'}
                </Text>
                <TimeChart
                  title={metric}
                  plots={series.map((one) => ({ ...one, figure: one.total }))}
                  {...{ interval, starts, asTable, ...formats }}
                />
              </>
            )
          }
        </QueryState>
      )}
    </ChartPanel>
  );
}
