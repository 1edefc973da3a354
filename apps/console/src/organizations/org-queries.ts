import { skipToken, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { api, dataOf, type Schemas } from '../api/client.js';
import { liveInterval } from '../api/live-interval.js';
import { useCan } from '../session/session.js';

type Org = Schemas['OrgDto'];

export function useOrg(org: string | undefined, { isLive = false } = {}): UseQueryResult<Org> {
  return useQuery({
    queryKey: ['org', org],
    refetchInterval: isLive && liveInterval,
    queryFn: org
      ? () => dataOf(api.GET('/admin/v1/orgs/{org}', { params: { path: { org } } }))
      : skipToken,
  });
}

export function useFirstOrg(): UseQueryResult<Org | null> {
  return useQuery({
    queryKey: ['first-org'],
    queryFn: () => dataOf(api.GET('/admin/v1/orgs', { params: { query: { limit: 1 } } })),
    select: ({ items }) => items[0] ?? null,
    enabled: useCan()('operate'),
  });
}
