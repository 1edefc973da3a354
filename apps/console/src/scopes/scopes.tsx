import { Code, Table } from '@mantine/core';
import { IconPencil } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useDialog } from '../forms/use-dialog.js';
import { AddButton } from '../page/add-button.js';
import { EmptyState } from '../page/empty-state.js';
import { IconButton } from '../page/icon-button.js';
import { PageHeader } from '../page/page-header.js';
import { QueryState } from '../page/query-state.js';
import { TableCard } from '../page/table-card.js';
import { ActionsCell, ActionsHeader, NameCell } from '../page/table-cells.js';
import { ScopeDialog } from './scope-dialog.js';
import { scopesQuery } from './scopes-query.js';

export function Scopes(): ReactNode {
  const { dialog, opens } = useDialog();
  const scopes = useQuery(scopesQuery);
  const ids = scopes.data?.map(({ id }) => id);
  return (
    <>
      <PageHeader
        title="Scopes"
        description="A scope is an endpoint in one cloud and geography, with its own limits and tiers."
      >
        <AddButton
          disabled={!ids}
          onClick={opens((close) => (
            <ScopeDialog taken={ids} onClose={close} />
          ))}
        >
          Add scope
        </AddButton>
      </PageHeader>
      <QueryState
        query={scopes}
        empty={
          <EmptyState title="No scopes yet">
            Until you add one, every call goes to the unscoped endpoint.
          </EmptyState>
        }
      >
        {(items) => (
          <TableCard label="Scopes">
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Scope</Table.Th>
                <Table.Th>Cloud</Table.Th>
                <Table.Th>Geography</Table.Th>
                <Table.Th>Host</Table.Th>
                <Table.Th ta="right">Surcharge</Table.Th>
                <ActionsHeader />
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {items.map((scope) => (
                <Table.Tr key={scope.id}>
                  <NameCell>{scope.id}</NameCell>
                  <Table.Td>{scope.cloud}</Table.Td>
                  <Table.Td>{scope.geography}</Table.Td>
                  <Table.Td>
                    <Code>{scope.host}</Code>
                  </Table.Td>
                  <Table.Td ta="right">{scope.surchargePercent}%</Table.Td>
                  <ActionsCell>
                    <IconButton
                      icon={IconPencil}
                      label={`Edit ${scope.id}`}
                      onClick={opens((close) => (
                        <ScopeDialog scope={scope} onClose={close} />
                      ))}
                    />
                  </ActionsCell>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </TableCard>
        )}
      </QueryState>
      {dialog}
    </>
  );
}
