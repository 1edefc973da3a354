import type { SelectProps } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData } from '@tanstack/react-query';
import { useState } from 'react';
import { $api } from '../api/client.js';
import { TYPING_PAUSE_MS } from '../page/search-input.js';
import { useProject } from './project-queries.js';

const SHOWN = 50;

interface ProjectSearch {
  readonly options: { value: string; label: string }[];
  /** Spread these into the select. */
  readonly searching: Pick<SelectProps, 'filter' | 'onSearchChange' | 'nothingFoundMessage'>;
}

/** For a select over any number of projects: the server does the searching. */
export function useProjectSearch(org: string, chosenId: string | undefined): ProjectSearch {
  const chosen = useProject(chosenId).data;
  const [typed, setTyped] = useState('');
  const [text] = useDebouncedValue(typed.trim(), TYPING_PAUSE_MS);
  // A select writes the name of what was chosen into its field.
  const search = text && text !== chosen?.name ? text : undefined;
  const { data, error } = $api.useQuery(
    'get',
    '/admin/v1/orgs/{org}/projects',
    { params: { path: { org }, query: { search, limit: SHOWN } } },
    { placeholderData: keepPreviousData },
  );
  const projects = [...(chosen ? [chosen] : []), ...(data?.items ?? [])];
  const names = new Map(projects.map(({ id, name }) => [id, name]));
  const failure = error instanceof Error ? error.message : undefined;
  return {
    options: [...names].map(([value, label]) => ({ value, label })),
    searching: {
      filter: ({ options }) => options,
      onSearchChange: setTyped,
      nothingFoundMessage: failure ?? (data ? 'No project matches' : 'Loading…'),
    },
  };
}
