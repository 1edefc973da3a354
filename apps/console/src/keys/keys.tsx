import { Badge, Code, Table, Text } from '@mantine/core';
import { IconTrash } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { api, type Schemas } from '../api/client.js';
import { usePages } from '../api/pages.js';
import { formatDate } from '../format/times.js';
import { ConfirmDialog } from '../forms/confirm-dialog.js';
import { type Closable, useDialog } from '../forms/use-dialog.js';
import { AddButton } from '../page/add-button.js';
import { EmptyState } from '../page/empty-state.js';
import { IconButton } from '../page/icon-button.js';
import { PageHeader } from '../page/page-header.js';
import { PagedList } from '../page/paged-list.js';
import { TableCard } from '../page/table-card.js';
import { ActionsCell, ActionsHeader, NameCell, TimeCell } from '../page/table-cells.js';
import { UNSCOPED_NAME } from '../scopes/scopes-query.js';
import { useCan } from '../session/session.js';
import { useProjectId } from '../shell/place.js';
import { CreateKey } from './create-key.js';

export function Keys(): ReactNode {
  const project = useProjectId();
  const canManage = useCan()('project:manage');
  const { dialog, opens } = useDialog();
  const keys = usePages(['keys', project], (query) =>
    api.GET('/admin/v1/projects/{project}/keys', { params: { path: { project }, query } }),
  );
  return (
    <>
      <PageHeader
        title="Keys"
        description="Applications call models with a key. All the keys of a project share its limits."
      >
        {canManage && (
          <AddButton
            onClick={opens((close) => (
              <CreateKey project={project} onClose={close} />
            ))}
          >
            Create key
          </AddButton>
        )}
      </PageHeader>
      <PagedList
        query={keys}
        empty={<EmptyState title="No keys yet">An owner of the project can create one.</EmptyState>}
      >
        {(items) => (
          <TableCard label="Keys" minWidth={820}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Name</Table.Th>
                <Table.Th>Secret</Table.Th>
                <Table.Th>Scope</Table.Th>
                <Table.Th>Created</Table.Th>
                <Table.Th>Last used</Table.Th>
                <Table.Th>Expires</Table.Th>
                {canManage && <ActionsHeader />}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {items.map((key) => (
                <Table.Tr key={key.id}>
                  <NameCell>{key.name}</NameCell>
                  <Table.Td>
                    <Code>{key.maskedSecret}</Code>
                  </Table.Td>
                  <Table.Td>{key.scope ?? UNSCOPED_NAME}</Table.Td>
                  <Table.Td>{formatDate(key.createdAt)}</Table.Td>
                  <TimeCell at={key.lastUsedAt} otherwise="Not yet" />
                  {key.expiresAt && Date.parse(key.expiresAt) <= keys.dataUpdatedAt ? (
                    <Table.Td>
                      <Badge color="red">Expired {formatDate(key.expiresAt)}</Badge>
                    </Table.Td>
                  ) : (
                    <TimeCell at={key.expiresAt} otherwise="Never" />
                  )}
                  {canManage && (
                    <ActionsCell>
                      <IconButton
                        icon={IconTrash}
                        label={`Revoke ${key.name}`}
                        onClick={opens((close) => (
                          <RevokeKey apiKey={key} onClose={close} />
                        ))}
                      />
                    </ActionsCell>
                  )}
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

function RevokeKey({ apiKey, onClose }: Closable & { apiKey: Schemas['ListedKeyDto'] }): ReactNode {
  return (
    <ConfirmDialog
      title="Revoke key"
      confirmLabel="Revoke key"
      onClose={onClose}
      onConfirm={() => api.DELETE('/admin/v1/keys/{key}', { params: { path: { key: apiKey.id } } })}
    >
      <Text>
        Calls with <b>{apiKey.name}</b> (<Code>{apiKey.maskedSecret}</Code>) are refused at once.
        This cannot be undone.
      </Text>
    </ConfirmDialog>
  );
}
