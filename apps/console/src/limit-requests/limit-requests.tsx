import { Anchor, Badge, Button, SegmentedControl, Table, Text } from '@mantine/core';
import { upperFirst } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api, type Schemas } from '../api/client.js';
import { usePages } from '../api/pages.js';
import { ConfirmDialog } from '../forms/confirm-dialog.js';
import { type Closable, useDialog } from '../forms/use-dialog.js';
import { EmptyState } from '../page/empty-state.js';
import { PageHeader } from '../page/page-header.js';
import { PagedList } from '../page/paged-list.js';
import { TableCard } from '../page/table-card.js';
import { ActionsCell, ActionsHeader, NameCell, TimeCell } from '../page/table-cells.js';
import { useQueryParam } from '../page/use-query-param.js';
import { pathTo } from '../shell/views.js';

type LimitRequest = Schemas['ListedLimitRequestDto'];

const STATUSES = ['pending', 'approved', 'denied'] as const;
const COLORS = { pending: 'yellow', approved: 'green', denied: 'gray' };

export function LimitRequests(): ReactNode {
  const [asked, setStatus] = useQueryParam('status');
  const status = STATUSES.find((each) => each === asked) ?? 'pending';
  const { dialog, opens } = useDialog();
  const requests = usePages(['limit-requests', status], (page) =>
    api.GET('/admin/v1/limit-requests', { params: { query: { ...page, status } } }),
  );
  return (
    <>
      <PageHeader
        title="Limit requests"
        description="In a scope, an organization rises to a higher tier by asking for it. The oldest request is first."
      />
      <SegmentedControl
        aria-label="Status"
        mb="sm"
        value={status}
        onChange={setStatus}
        data={STATUSES.map((value) => ({ value, label: upperFirst(value) }))}
      />
      <PagedList
        query={requests}
        empty={
          <EmptyState title={`No ${status} requests`}>
            An organization's owner can ask for a higher tier in a scope.
          </EmptyState>
        }
      >
        {(items) => (
          <TableCard label="Limit requests" minWidth={760}>
            <Table.Thead>
              <Table.Tr>
                <Table.Th>Organization</Table.Th>
                <Table.Th>Scope</Table.Th>
                <Table.Th>Asks for</Table.Th>
                <Table.Th>Asked</Table.Th>
                <Table.Th>Status</Table.Th>
                {status === 'pending' ? <ActionsHeader /> : <Table.Th>Decided</Table.Th>}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {items.map((request) => (
                <Table.Tr key={request.id}>
                  <NameCell>
                    <Anchor component={Link} to={pathTo('organization', request.orgId)} inherit>
                      {request.orgName}
                    </Anchor>
                  </NameCell>
                  <Table.Td style={{ whiteSpace: 'nowrap' }}>{request.scope}</Table.Td>
                  <Table.Td>Tier {request.tier}</Table.Td>
                  <TimeCell at={request.createdAt} />
                  <Table.Td>
                    <Badge color={COLORS[request.status]}>{upperFirst(request.status)}</Badge>
                  </Table.Td>
                  {request.status === 'pending' ? (
                    <ActionsCell>
                      {(['approve', 'deny'] as const).map((verdict) => (
                        <Button
                          key={verdict}
                          size="compact-sm"
                          variant={verdict === 'approve' ? 'light' : 'default'}
                          aria-label={`${upperFirst(verdict)} tier ${request.tier} in ${request.scope} for ${request.orgName}`}
                          onClick={opens((close) => (
                            <Decide request={request} verdict={verdict} onClose={close} />
                          ))}
                        >
                          {upperFirst(verdict)}
                        </Button>
                      ))}
                    </ActionsCell>
                  ) : (
                    <TimeCell at={request.decidedAt} />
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

function Decide({
  request,
  verdict,
  onClose,
}: Closable & { request: LimitRequest; verdict: 'approve' | 'deny' }): ReactNode {
  const { id, orgName, scope, tier } = request;
  const label = `${upperFirst(verdict)} request`;
  return (
    <ConfirmDialog
      title={label}
      confirmLabel={label}
      color={verdict === 'approve' ? 'blue' : 'red'}
      onClose={onClose}
      onConfirm={() =>
        api.POST(`/admin/v1/limit-requests/{request}/${verdict}`, {
          params: { path: { request: id } },
        })
      }
    >
      <Text>
        <b>{orgName}</b>{' '}
        {verdict === 'approve'
          ? `gets the limits of tier ${tier} in ${scope} at once.`
          : `keeps its tier in ${scope}, and may ask again.`}
      </Text>
    </ConfirmDialog>
  );
}
