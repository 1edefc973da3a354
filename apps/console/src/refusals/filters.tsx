import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, skipToken, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useSearchParams } from 'react-router';
import { $api, api } from '../api/client.js';
import { allPages } from '../api/pages.js';
import { FilterSelect } from '../page/filter-select.js';
import { TYPING_PAUSE_MS } from '../page/search-input.js';
import { useProject } from '../shell/place.js';

export function ProjectFilter({ org, project }: { org: string; project?: string }): ReactNode {
  const [params, setParams] = useSearchParams();
  const chosen = useProject(project).data;
  const [typed, setTyped] = useState('');
  const [text] = useDebouncedValue(typed.trim(), TYPING_PAUSE_MS);
  const search = text && text !== chosen?.name ? text : undefined;
  const { data } = $api.useQuery(
    'get',
    '/admin/v1/orgs/{org}/projects',
    { params: { path: { org }, query: { search, limit: 50 } } },
    { placeholderData: keepPreviousData },
  );
  const projects = [...(chosen ? [chosen] : []), ...(data?.items ?? [])];
  const names = new Map(projects.map(({ id, name }) => [id, name]));
  return (
    <FilterSelect
      name="Project"
      param="project"
      options={[...names].map(([value, label]) => ({ value, label }))}
      filter={({ options }) => options}
      onSearchChange={setTyped}
      onChange={(id) => {
        const next = new URLSearchParams(params);
        // The key was one of the last project's.
        next.delete('key');
        if (id) next.set('project', id);
        else next.delete('project');
        setParams(next, { replace: true });
      }}
    />
  );
}

export function KeyFilter({ project }: { project?: string }): ReactNode {
  const { data: keys = [] } = useQuery({
    queryKey: ['all-keys', project],
    queryFn: project
      ? () =>
          allPages((query) =>
            api.GET('/admin/v1/projects/{project}/keys', { params: { path: { project }, query } }),
          )
      : skipToken,
  });
  return (
    <FilterSelect
      name="Key"
      param="key"
      options={keys.map(({ id, name }) => ({ value: id, label: name }))}
      nothingFoundMessage={project ? 'No key matches' : 'Choose a project first'}
    />
  );
}
