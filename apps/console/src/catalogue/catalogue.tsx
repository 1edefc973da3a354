import { Group, Table, Text } from '@mantine/core';
import { upperFirst } from '@mantine/hooks';
import { IconPencil, IconTrash } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../api/client.js';
import { formatExactUsd } from '../format/numbers.js';
import { ConfirmDialog } from '../forms/confirm-dialog.js';
import { type Closable, useDialog } from '../forms/use-dialog.js';
import { AddButton } from '../page/add-button.js';
import { EmptyState } from '../page/empty-state.js';
import { IconButton } from '../page/icon-button.js';
import { PageHeader } from '../page/page-header.js';
import { QueryState } from '../page/query-state.js';
import { SearchInput } from '../page/search-input.js';
import { TableCard } from '../page/table-card.js';
import { ActionsCell, ActionsHeader, NameCell } from '../page/table-cells.js';
import { useQueryParam } from '../page/use-query-param.js';
import { catalogueQuery } from './catalogue-query.js';
import { limitsSummary } from './limits-summary.js';
import { ModelDialog } from './model-dialog.js';

export function Catalogue(): ReactNode {
  const [filter = ''] = useQueryParam('filter');
  const { dialog, opens } = useDialog();
  const catalogue = useQuery(catalogueQuery);
  const all = catalogue.data ?? [];
  const shown = catalogue.data?.filter(({ model, aliases = [], kind, upstream }) =>
    [model, ...aliases, kind, upstream].some((word) =>
      word.toLowerCase().includes(filter.toLowerCase()),
    ),
  );
  return (
    <>
      <PageHeader
        title="Catalogue"
        description="The models that keys may call, with their prices and their limits at tier 1."
      >
        <AddButton
          disabled={!shown}
          onClick={opens((close) => (
            <ModelDialog taken={all.map(({ model }) => model)} onClose={close} />
          ))}
        >
          Add model
        </AddButton>
      </PageHeader>
      <Group mb="sm">
        <SearchInput label="Filter by name, kind or upstream" param="filter" />
      </Group>
      <QueryState
        query={{ data: shown, error: catalogue.error, refetch: catalogue.refetch }}
        empty={
          filter ? (
            <EmptyState title="No model matches">Try a part of its name.</EmptyState>
          ) : (
            <EmptyState title="No models yet">Add one, and keys can call it at once.</EmptyState>
          )
        }
      >
        {(models) => (
          <TableCard label="Catalogue" minWidth={860}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Model</Table.Th>
                <Table.Th>Kind</Table.Th>
                <Table.Th>Upstream</Table.Th>
                <Table.Th>Limits at tier 1</Table.Th>
                <Table.Th ta="right">Per 1M input tokens</Table.Th>
                <ActionsHeader />
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {models.map((model) => (
                <Table.Tr key={model.model}>
                  <NameCell detail={model.aliases?.join(', ')}>{model.model}</NameCell>
                  <Table.Td>{upperFirst(model.kind)}</Table.Td>
                  <Table.Td>{model.upstream}</Table.Td>
                  <Table.Td>{limitsSummary(model.limits)}</Table.Td>
                  <Table.Td ta="right">
                    {model.pricing ? formatExactUsd(model.pricing.inputPerMillion) : 'Not billed'}
                  </Table.Td>
                  <ActionsCell>
                    <IconButton
                      icon={IconPencil}
                      label={`Edit ${model.model}`}
                      onClick={opens((close) => (
                        <ModelDialog model={model} onClose={close} />
                      ))}
                    />
                    <IconButton
                      icon={IconTrash}
                      label={`Delete ${model.model}`}
                      onClick={opens((close) => (
                        <DeleteModel model={model.model} onClose={close} />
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

function DeleteModel({ model, onClose }: Closable & { model: string }): ReactNode {
  return (
    <ConfirmDialog
      title="Delete model"
      confirmLabel="Delete model"
      onClose={onClose}
      onConfirm={() => api.DELETE('/admin/v1/models/{model}', { params: { path: { model } } })}
    >
      <Text>
        Calls to <b>{model}</b> are refused at once, in every organization. Custom limits are kept,
        and hold again if the model is put back.
      </Text>
    </ConfirmDialog>
  );
}
