import { createQuerySerializer } from 'openapi-fetch';
import type { Level } from '#policy';
import { api, dataOf, type Schemas } from '../api/client.js';
import { queryClient } from '../api/query-client.js';
import type { Interval } from './ranges.js';

/** An organization or a project. */
export interface Owner {
  readonly level: Level;
  readonly id: string;
}

export interface Filter {
  readonly from: string;
  readonly to: string;
  readonly model?: string;
  readonly scope?: string;
}

export type GroupedQuery = Filter & { readonly groupBy: string; readonly projectId?: string };
type PeaksQuery = Filter & { readonly interval: Interval };

/** The charts of tokens and of spend mostly ask for the same, and share one call. */
export async function readUsage(
  { level, id }: Owner,
  query: GroupedQuery,
): Promise<Schemas['UsageItemDto'][]> {
  const report = await queryClient.query({
    queryKey: ['usage', level, id, query],
    gcTime: 0,
    queryFn: () =>
      dataOf(
        level === 'project'
          ? api.GET('/admin/v1/projects/{project}/usage', {
              params: { path: { project: id }, query },
            })
          : api.GET('/admin/v1/orgs/{org}/usage', { params: { path: { org: id }, query } }),
      ),
  });
  return (report as Schemas['UsageReportDto']).items;
}

export async function readRefusalCounts(
  { level, id }: Owner,
  query: GroupedQuery,
): Promise<Schemas['RefusalCountDto'][]> {
  const report = await dataOf(
    level === 'project'
      ? api.GET('/admin/v1/projects/{project}/refusal-counts', {
          params: { path: { project: id }, query },
        })
      : api.GET('/admin/v1/orgs/{org}/refusal-counts', { params: { path: { org: id }, query } }),
  );
  return (report as Schemas['RefusalCountsDto']).items;
}

export async function readPeaks(
  { level, id }: Owner,
  query: PeaksQuery,
): Promise<Schemas['PeakDto'][]> {
  const report = await dataOf(
    level === 'project'
      ? api.GET('/admin/v1/projects/{project}/peaks', { params: { path: { project: id }, query } })
      : api.GET('/admin/v1/orgs/{org}/peaks', { params: { path: { org: id }, query } }),
  );
  return (report as Schemas['PeaksDto']).items;
}

export function csvUrl(
  { level, id }: Owner,
  report: 'usage' | 'refusal-counts' | 'peaks',
  query: GroupedQuery | PeaksQuery,
): string {
  const search = createQuerySerializer()({ ...query, format: 'csv' });
  return `/admin/v1/${level === 'project' ? 'projects' : 'orgs'}/${encodeURIComponent(id)}/${report}?${search}`;
}
