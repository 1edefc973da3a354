import { Code, Stack, Table, Text } from '@mantine/core';
import { IconListDetails } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { api } from '../api/client.js';
import { usePages } from '../api/pages.js';
import { tenancyText } from '../format/tenancy.js';
import { formatDateTime } from '../format/times.js';
import { Dialog } from '../forms/dialog.js';
import { type Closable, useDialog } from '../forms/use-dialog.js';
import { EmptyState } from '../page/empty-state.js';
import { IconButton } from '../page/icon-button.js';
import { PageHeader } from '../page/page-header.js';
import { PagedList } from '../page/paged-list.js';
import { TableCard } from '../page/table-card.js';
import { ActionsCell, ActionsHeader, NameCell, TimeCell } from '../page/table-cells.js';
import { differencesOf } from './differences.js';
import { type AuditEntry, deedOf } from './entry-words.js';

const SHOWN_IN_ROW = 2;
const UNSET = 'Not set';

/** That of the organization in the address, or with none the whole of it. */
export function AuditLog(): ReactNode {
  const { org } = useParams();
  const { dialog, opens } = useDialog();
  const entries = usePages(['audit', org], (query) =>
    org
      ? api.GET('/admin/v1/orgs/{org}/audit', { params: { path: { org }, query } })
      : api.GET('/admin/v1/audit', { params: { query } }),
  );
  return (
    <>
      <PageHeader
        title={org ? 'Audit log' : 'Full audit log'}
        description={`Who changed what ${org ? 'in this organization' : 'in any organization or the catalogue'}, newest first.`}
      />
      <PagedList
        query={entries}
        empty={
          <EmptyState title="Nothing has changed yet">Each change is recorded here.</EmptyState>
        }
      >
        {(items) => (
          <TableCard label="Audit log" minWidth={860}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th>What</Table.Th>
                <Table.Th>Change</Table.Th>
                <Table.Th>Who</Table.Th>
                <Table.Th>When</Table.Th>
                <ActionsHeader title="Details" />
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {items.map((entry) => (
                <Table.Tr key={entry.id}>
                  <NameCell detail={tenancyText(entry, org)}>{deedOf(entry)}</NameCell>
                  <Table.Td maw={340} fz="xs" style={{ overflowWrap: 'anywhere' }}>
                    <Summary entry={entry} />
                  </Table.Td>
                  <Table.Td maw={240} style={{ overflowWrap: 'break-word' }}>
                    {entry.actor.name}
                  </Table.Td>
                  <TimeCell at={entry.at} />
                  <ActionsCell>
                    <IconButton
                      icon={IconListDetails}
                      label={`Details: ${deedOf(entry)}`}
                      onClick={opens((close) => (
                        <Details entry={entry} onClose={close} />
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

function Summary({ entry }: { entry: AuditEntry }): ReactNode {
  // The deed already names what was created or removed.
  const differences = differencesOf(entry).filter(
    ({ field, before, after }) => field !== 'Name' || (before && after),
  );
  const hidden = differences.length - SHOWN_IN_ROW;
  return (
    <>
      {differences.slice(0, SHOWN_IN_ROW).map(({ field, before, after }) => (
        <div key={field}>
          <Text span inherit c="dimmed">
            {field}:
          </Text>{' '}
          {before && `${before} → `}
          {after ?? UNSET}
        </div>
      ))}
      {hidden > 0 && (
        <Text inherit c="dimmed">
          and {hidden} more
        </Text>
      )}
    </>
  );
}

function Details({ entry, onClose }: Closable & { entry: AuditEntry }): ReactNode {
  const differences = differencesOf(entry);
  return (
    <Dialog title={deedOf(entry)} size="lg" onClose={onClose}>
      <Stack>
        <Text c="dimmed">
          By {entry.actor.name} (<Code>{entry.actor.id}</Code>) on {formatDateTime(entry.at)}, to{' '}
          <Code>{entry.target}</Code>.
        </Text>
        {differences.length === 0 ? (
          <Text>No field changed.</Text>
        ) : (
          <TableCard
            label="Before and after"
            minWidth={0}
            layout="fixed"
            style={{ overflowWrap: 'anywhere' }}
          >
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Field</Table.Th>
                <Table.Th>Before</Table.Th>
                <Table.Th>After</Table.Th>
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {differences.map(({ field, before, after }) => (
                <Table.Tr key={field}>
                  <Table.Td fw={500}>{field}</Table.Td>
                  <Table.Td c={before ? undefined : 'dimmed'}>{before ?? UNSET}</Table.Td>
                  <Table.Td c={after ? undefined : 'dimmed'}>{after ?? UNSET}</Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </TableCard>
        )}
      </Stack>
    </Dialog>
  );
}
