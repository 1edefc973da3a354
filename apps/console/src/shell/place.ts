import { skipToken, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import { useParams } from 'react-router';
import { api, dataOf, type Schemas } from '../api/client.js';
import { liveInterval } from '../rate-limits/holder.js';
import { useCan, useSession } from '../session/session.js';

export interface Named {
  readonly id: string;
  readonly name: string;
}

/** The organization and project that the navigation leads to. */
export interface Place {
  readonly org: Named | undefined;
  readonly project: Named | undefined;
}

/** For a view under /orgs/:org. */
export function useOrgId(): string {
  return useParams().org as string;
}

/** For a view under /projects/:project. */
export function useProjectId(): string {
  return useParams().project as string;
}

export function useOrg(
  org: string | undefined,
  { isLive = false } = {},
): UseQueryResult<Schemas['OrgDto']> {
  return useQuery({
    queryKey: ['org', org],
    refetchInterval: isLive && liveInterval,
    queryFn: org
      ? () => dataOf(api.GET('/admin/v1/orgs/{org}', { params: { path: { org } } }))
      : skipToken,
  });
}

export function useProject(project: string | undefined): UseQueryResult<Schemas['ProjectDto']> {
  return useQuery({
    queryKey: ['project', project],
    queryFn: project
      ? () => dataOf(api.GET('/admin/v1/projects/{project}', { params: { path: { project } } }))
      : skipToken,
  });
}

export function useFirstOrg(): UseQueryResult<Named | null> {
  return useQuery({
    queryKey: ['first-org'],
    queryFn: () => dataOf(api.GET('/admin/v1/orgs', { params: { query: { limit: 1 } } })),
    select: ({ items }) => items[0] ?? null,
    enabled: useCan()('operate'),
  });
}

function useFirstProject(org: string | undefined): UseQueryResult<Named | null> {
  const query = { limit: 1 };
  return useQuery({
    queryKey: ['first-project', org],
    queryFn: org
      ? () => dataOf(api.GET('/admin/v1/orgs/{org}/projects', { params: { path: { org }, query } }))
      : skipToken,
    select: ({ items }) => items[0] ?? null,
  });
}

/** The last value that was not undefined. */
function useLatest(value: string | undefined): string | undefined {
  const [latest, setLatest] = useState(value);
  if (value !== undefined && value !== latest) setLatest(value);
  return value ?? latest;
}

/** What the address names; else what was last visited, if it still exists; else the oldest. */
export function usePlace(): Place {
  const params = useParams();
  const session = useSession();

  const lastProject = useProject(useLatest(session.projectId ?? params.project));
  const visited = lastProject.isError ? undefined : lastProject.data;
  const orgId = useLatest(params.org ?? (params.project && visited?.orgId));
  const lastOrg = useOrg(session.orgId ? undefined : orgId);
  const firstOrg = useFirstOrg().data ?? undefined;
  const ownOrg = session.orgId ? { id: session.orgId, name: session.orgName ?? '' } : undefined;
  const hasLastOrg = (orgId !== undefined && !lastOrg.isError) || lastProject.isLoading;
  const org = ownOrg ?? (hasLastOrg ? lastOrg.data : firstOrg);

  const firstProject = useFirstProject(session.projectId ? undefined : org?.id).data ?? undefined;
  const hasVisited = visited?.orgId === org?.id || lastProject.isLoading;
  return { org, project: hasVisited ? visited : firstProject };
}
