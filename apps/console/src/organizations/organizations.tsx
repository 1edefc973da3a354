import { Anchor, Badge, Group, Table } from '@mantine/core';
import { IconArrowBarToUp, IconCash, IconPencil, IconTrash } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../api/client.js';
import { usePages } from '../api/pages.js';
import { formatUsd } from '../format/numbers.js';
import { formatDate } from '../format/times.js';
import { useDialog } from '../forms/use-dialog.js';
import { AddButton } from '../page/add-button.js';
import { EmptyState } from '../page/empty-state.js';
import { IconButton } from '../page/icon-button.js';
import { PageHeader } from '../page/page-header.js';
import { PagedList } from '../page/paged-list.js';
import { SearchInput } from '../page/search-input.js';
import { TableCard } from '../page/table-card.js';
import { ActionsCell, ActionsHeader, NameCell } from '../page/table-cells.js';
import { useQueryParam } from '../page/use-query-param.js';
import { pathTo } from '../shell/views.js';
import { TopUpDialog, UsageCapDialog } from './money-dialogs.js';
import { DeleteOrgDialog, OrgDialog } from './org-dialogs.js';

export function Organizations(): ReactNode {
  const [search] = useQueryParam('search');
  const { dialog, opens } = useDialog();
  const orgs = usePages(['organizations', search], (page) =>
    api.GET('/admin/v1/orgs', { params: { query: { ...page, search } } }),
  );
  return (
    <>
      <PageHeader
        title="Organizations"
        description="Each organization has a tier, a bill and its own projects."
      >
        <AddButton
          onClick={opens((close) => (
            <OrgDialog onClose={close} />
          ))}
        >
          Create organization
        </AddButton>
      </PageHeader>
      <Group mb="sm">
        <SearchInput label="Search by name or id" param="search" />
      </Group>
      <PagedList
        query={orgs}
        empty={
          search ? (
            <EmptyState title="No organization matches">Try a part of its name.</EmptyState>
          ) : (
            <EmptyState title="No organizations yet">
              Create one for each customer or team.
            </EmptyState>
          )
        }
      >
        {(items) => (
          <TableCard label="Organizations" minWidth={860}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Name</Table.Th>
                <Table.Th>Tier</Table.Th>
                <Table.Th>Payment method</Table.Th>
                <Table.Th ta="right">Billed</Table.Th>
                <Table.Th ta="right">Prepaid balance</Table.Th>
                <Table.Th>Created</Table.Th>
                <ActionsHeader />
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {items.map((org) => (
                <Table.Tr key={org.id}>
                  <NameCell detail={org.id}>
                    <Anchor component={Link} to={pathTo('organization', org.id)} inherit>
                      {org.name}
                    </Anchor>
                  </NameCell>
                  <Table.Td>{org.tier}</Table.Td>
                  <Table.Td>
                    {org.hasPaymentMethod ? 'On file' : <Badge color="yellow">None</Badge>}
                  </Table.Td>
                  <Table.Td ta="right">{formatUsd(org.billedUsd)}</Table.Td>
                  <Table.Td ta="right" c={org.prepaid ? undefined : 'dimmed'}>
                    {org.prepaid ? formatUsd(org.balanceUsd) : 'Not prepaid'}
                  </Table.Td>
                  <Table.Td>{formatDate(org.createdAt)}</Table.Td>
                  <ActionsCell>
                    <IconButton
                      icon={IconPencil}
                      label={`Edit ${org.name}`}
                      onClick={opens((close) => (
                        <OrgDialog org={org} onClose={close} />
                      ))}
                    />
                    <IconButton
                      icon={IconCash}
                      label={`Top up ${org.name}`}
                      onClick={opens((close) => (
                        <TopUpDialog org={org} onClose={close} />
                      ))}
                    />
                    <IconButton
                      icon={IconArrowBarToUp}
                      label={`Usage cap of ${org.name}`}
                      onClick={opens((close) => (
                        <UsageCapDialog org={org} onClose={close} />
                      ))}
                    />
                    <IconButton
                      icon={IconTrash}
                      label={`Delete ${org.name}`}
                      onClick={opens((close) => (
                        <DeleteOrgDialog org={org} onClose={close} />
                      ))}
                    />
                  </ActionsCell>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </TableCard>
        )}
      </PagedList>
      {dialog}
    </>
  );
}
