import { useDisclosure } from '@mantine/hooks';
import { skipToken, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { api } from '../api/client.js';
import { allPages } from '../api/pages.js';
import { FilterSelect } from '../page/filter-select.js';
import { useProjectSearch } from '../projects/use-project-search.js';

export function ProjectFilter({ org, project }: { org: string; project?: string }): ReactNode {
  const [params, setParams] = useSearchParams();
  const { options, searching } = useProjectSearch(org, project);
  return (
    <FilterSelect
      name="Project"
      param="project"
      options={options}
      {...searching}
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

/** The server cannot search keys, so all are read, but only once one is wanted. */
export function KeyFilter({ project, keyId }: { project?: string; keyId?: string }): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  const { data: keys, error } = useQuery({
    queryKey: ['all-keys', project],
    enabled: isOpen || keyId !== undefined,
    queryFn: project
      ? () =>
          allPages((query) =>
            api.GET('/admin/v1/projects/{project}/keys', { params: { path: { project }, query } }),
          )
      : skipToken,
  });
  const notFound = error?.message ?? (keys ? 'No key matches' : 'Loading…');
  return (
    <FilterSelect
      name="Key"
      param="key"
      options={(keys ?? []).map(({ id, name }) => ({ value: id, label: name }))}
      nothingFoundMessage={project ? notFound : 'Choose a project first'}
      onDropdownOpen={open}
      onDropdownClose={close}
    />
  );
}
