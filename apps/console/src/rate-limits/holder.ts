import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Level, Limits } from '#policy';
import { api, type Schemas } from '../api/client.js';
import { allPages } from '../api/pages.js';

export type ProjectRow = Schemas['ProjectRateLimitDto'];
export type OrgRow = Schemas['OrgRateLimitDto'];
export type LimitRow = ProjectRow | OrgRow;

const LIVE_REFRESH_MS = 2000;

/** Whose limits are shown, and in which scope. */
export interface Holder {
  readonly level: Level;
  readonly id: string;
  readonly scope: string | undefined;
}

export function listProjectLimits(project: string, scope?: string): Promise<ProjectRow[]> {
  return allPages((page) =>
    api.GET('/admin/v1/projects/{project}/rate-limits', {
      params: { path: { project }, query: { ...page, scope } },
    }),
  );
}

export function listOrgLimits(org: string, scope?: string): Promise<OrgRow[]> {
  return allPages((page) =>
    api.GET('/admin/v1/orgs/{org}/rate-limits', {
      params: { path: { org }, query: { ...page, scope } },
    }),
  );
}

/** With nothing loaded, each new try would swap the error for a loading state. */
export function liveInterval({ state }: { state: { data: unknown } }): number | false {
  return state.data !== undefined && LIVE_REFRESH_MS;
}

export function useLiveLimits<Row>(
  holder: Holder,
  list: (id: string, scope?: string) => Promise<Row[]>,
): UseQueryResult<Row[]> {
  return useQuery({
    queryKey: ['rate-limits', holder],
    queryFn: () => list(holder.id, holder.scope),
    refetchInterval: liveInterval,
  });
}

/** A dimension that is left out is inherited, so no limits at all is a reset. */
export function putLimits(holder: Holder, model: string, body: Limits): Promise<unknown> {
  const { level, id, scope } = holder;
  return level === 'project'
    ? api.PUT('/admin/v1/projects/{project}/rate-limits/{model}', {
        params: { path: { project: id, model }, query: { scope } },
        body,
      })
    : api.PUT('/admin/v1/orgs/{org}/rate-limits/{model}', {
        params: { path: { org: id, model }, query: { scope } },
        body,
      });
}
