import { Group, Select } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { NO_SCOPE } from '#policy';
import { api } from '../api/client.js';
import { allPages } from '../api/pages.js';
import { FilterSelect } from '../page/filter-select.js';
import { scopesQuery, UNSCOPED_NAME } from '../scopes/scopes-query.js';
import { RANGES } from './ranges.js';
import { useRange } from './use-filters.js';

export function FilterBar({ children }: { children: ReactNode }): ReactNode {
  const [range, setRange] = useRange();
  const { data: scopes = [] } = useQuery(scopesQuery);
  const { data: models = [] } = useQuery({
    queryKey: ['models'],
    queryFn: () => allPages((query) => api.GET('/admin/v1/models', { params: { query } })),
  });
  return (
    <Group gap="xs">
      <Select
        aria-label="Range"
        flex="1 1 9rem"
        maw={170}
        allowDeselect={false}
        checkIconPosition="right"
        comboboxProps={{ keepMounted: false }}
        data={Object.entries(RANGES).map(([value, { label }]) => ({ value, label }))}
        value={range}
        onChange={setRange}
      />
      <FilterSelect
        name="Model"
        param="model"
        options={models.map(({ model }) => ({ value: model, label: model }))}
      />
      <FilterSelect
        name="Scope"
        param="scope"
        options={[
          { value: NO_SCOPE, label: UNSCOPED_NAME },
          ...scopes.map(({ id }) => ({ value: id, label: id })),
        ]}
      />
      {children}
    </Group>
  );
}
