import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { useKeySearch } from '../keys/use-key-search.js';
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

export function KeyFilter({ project, keyId }: { project?: string; keyId?: string }): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  const { options, searching } = useKeySearch(project, keyId, isOpen);
  return (
    <FilterSelect
      name="Key"
      param="key"
      options={options}
      {...searching}
      {...(!project && { nothingFoundMessage: 'Choose a project first' })}
      onDropdownOpen={open}
      onDropdownClose={close}
    />
  );
}
