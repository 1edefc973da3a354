import { Table } from '@mantine/core';
import { IconPencil } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../api/client.js';
import { allPages } from '../api/pages.js';
import { limitsSummary } from '../catalogue/limits-summary.js';
import { formatExactUsd } from '../format/numbers.js';
import { amountText } from '../forms/amount.js';
import { useDialog } from '../forms/use-dialog.js';
import { AddButton } from '../page/add-button.js';
import { EmptyState } from '../page/empty-state.js';
import { IconButton } from '../page/icon-button.js';
import { PageHeader } from '../page/page-header.js';
import { QueryState } from '../page/query-state.js';
import { TableCard } from '../page/table-card.js';
import { ActionsCell, ActionsHeader } from '../page/table-cells.js';
import { TierDialog } from './tier-dialog.js';

export function Tiers(): ReactNode {
  const { dialog, opens } = useDialog();
  const tiers = useQuery({
    queryKey: ['tier-list'],
    queryFn: () => allPages((query) => api.GET('/admin/v1/tiers', { params: { query } })),
  });
  const levels = tiers.data?.map(({ level }) => level);
  return (
    <>
      <PageHeader
        title="Tiers"
        description="An organization is promoted when its billed usage reaches a tier's threshold."
      >
        <AddButton
          disabled={!levels}
          onClick={opens((close) => (
            <TierDialog taken={levels} onClose={close} />
          ))}
        >
          Add tier
        </AddButton>
      </PageHeader>
      <QueryState
        query={tiers}
        empty={<EmptyState title="No tiers yet">Every organization needs one.</EmptyState>}
      >
        {(items) => (
          <TableCard label="Tiers" minWidth={560}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Tier</Table.Th>
                <Table.Th ta="right">From billed usage of</Table.Th>
                <Table.Th>Limits</Table.Th>
                <ActionsHeader />
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {items.map((tier) => (
                <Table.Tr key={tier.level}>
                  <Table.Td fw={500}>Tier {tier.level}</Table.Td>
                  <Table.Td ta="right">{formatExactUsd(tier.thresholdUsd)}</Table.Td>
                  <Table.Td>
                    {tier.limits
                      ? `${limitsSummary(tier.limits)} for every model`
                      : `${amountText(tier.multiplier)} × each model's limits`}
                  </Table.Td>
                  <ActionsCell>
                    <IconButton
                      icon={IconPencil}
                      label={`Edit tier ${tier.level}`}
                      onClick={opens((close) => (
                        <TierDialog tier={tier} onClose={close} />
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
