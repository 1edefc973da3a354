import { Select } from '@mantine/core';
import { IconWorld } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { NO_SCOPE } from '#policy';
import { useQueryParam } from '../page/use-query-param.js';
import { scopesQuery, UNSCOPED_NAME } from './scopes-query.js';

/** Sets `scope` in the address. Read it with `useQueryParam('scope')`. */
export function ScopeSelect(): ReactNode {
  const [scope = NO_SCOPE, setScope] = useQueryParam('scope');
  const { data: scopes = [] } = useQuery(scopesQuery);
  const ids = new Set([NO_SCOPE, ...scopes.map(({ id }) => id), scope]);
  return (
    <Select
      aria-label="Scope"
      w={160}
      leftSection={<IconWorld size={15} aria-hidden />}
      allowDeselect={false}
      checkIconPosition="right"
      comboboxProps={{ keepMounted: false }}
      data={[...ids].map((id) => ({ value: id, label: id === NO_SCOPE ? UNSCOPED_NAME : id }))}
      value={scope}
      onChange={(id) => {
        setScope(id === NO_SCOPE ? null : id);
      }}
    />
  );
}
