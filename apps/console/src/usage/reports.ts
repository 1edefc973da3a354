import { api, dataOf, type Schemas } from '../api/client.js';
import type { Holder } from '../api/holder.js';
import { queryClient } from '../api/query-client.js';
import type { Interval } from './ranges.js';

/** A row of each report. */
export interface Rows {
  usage: Schemas['UsageItemDto'];
  'refusal-counts': Schemas['RefusalCountDto'];
  peaks: Schemas['PeakDto'];
}

export interface Narrowed {
  readonly model?: string;
  readonly scope?: string;
}

export interface ReportQuery extends Narrowed {
  readonly from: string;
  readonly to: string;
  readonly projectId?: string;
  readonly groupBy?: string;
  readonly interval?: Interval;
}

export interface Report<Name extends keyof Rows = keyof Rows> {
  readonly holder: Holder;
  readonly name: Name;
}

const LONG_RANKING_ROWS = 500;
const LONG_RANKING_KEPT_MS = 300_000;

function get(
  { holder: { level, id }, name }: Report,
  query: ReportQuery & { format?: 'csv' },
  parseAs: 'json' | 'blob',
): Promise<unknown> {
  return dataOf<unknown>(
    level === 'project'
      ? api.GET(`/admin/v1/projects/{project}/${name}`, {
          params: { path: { project: id }, query },
          parseAs,
        })
      : api.GET(`/admin/v1/orgs/{org}/${name}`, { params: { path: { org: id }, query }, parseAs }),
  );
}

/** Through the cache, so that the charts of tokens and of spend share what both ask for. */
function rowsQuery<Name extends keyof Rows>(
  report: Report<Name>,
  query: ReportQuery,
): { queryKey: unknown[]; queryFn: () => Promise<Rows[Name][]> } {
  return {
    queryKey: ['report', report, query],
    queryFn: async () => ((await get(report, query, 'json')) as { items: Rows[Name][] }).items,
  };
}

export function readRows<Name extends keyof Rows>(
  report: Report<Name>,
  query: ReportQuery,
): Promise<Rows[Name][]> {
  return queryClient.query({ ...rowsQuery(report, query), gcTime: 0 });
}

/**
 * Rows that only decide which groups a chart names. They grow with the projects or the models, so
 * if many of them are `inTheRunning`, they are not read again at each refresh.
 */
export function readRanking<Name extends keyof Rows>(
  report: Report<Name>,
  query: ReportQuery,
  inTheRunning: (row: Rows[Name]) => boolean = () => true,
): Promise<Rows[Name][]> {
  const options = rowsQuery(report, query);
  const known = queryClient.getQueryData<Rows[Name][]>(options.queryKey) ?? [];
  const isLong = known.filter(inTheRunning).length > LONG_RANKING_ROWS;
  return queryClient.query({
    ...options,
    gcTime: LONG_RANKING_KEPT_MS,
    ...(isLong && { staleTime: LONG_RANKING_KEPT_MS }),
  });
}

export async function readCsv(report: Report, query: ReportQuery): Promise<Blob> {
  return (await get(report, { ...query, format: 'csv' }, 'blob')) as Blob;
}
