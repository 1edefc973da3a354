import { Badge, Button, Group, Progress, Stack, Text } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useDisclosure } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { $api, type Schemas } from '../api/client.js';
import { formatUsd } from '../format/numbers.js';
import { validateUsd } from '../forms/amount.js';
import { FormDialog } from '../forms/form-dialog.js';
import { UsdInput } from '../forms/usd-input.js';
import { Panel } from '../page/panel.js';
import { QueryState } from '../page/query-state.js';
import { liveInterval } from '../rate-limits/holder.js';
import { useCan } from '../session/session.js';
import { useOrg } from '../shell/place.js';
import type { Owner } from '../usage/reports.js';
import { putSpendLimit, readSpendLimit } from './spend-limit.js';

type Budget = Schemas['BudgetDto'];

export function SpendCard({ owner }: { owner: Owner }): ReactNode {
  const canEdit = useCan()('org:manage');
  const [isEditing, { open, close }] = useDisclosure();
  const budget = useQuery({
    queryKey: ['spend-limit', owner],
    queryFn: () => readSpendLimit(owner),
    refetchInterval: liveInterval,
  });
  return (
    <Panel
      title="Spend this month"
      actions={
        canEdit &&
        budget.data && (
          <Button size="xs" variant="default" onClick={open}>
            Set spend limit
          </Button>
        )
      }
    >
      <QueryState query={budget}>
        {(data) => (
          <Stack gap={8}>
            <Spend {...data} />
            {owner.level === 'organization' && (
              <OperatorTerms org={owner.id} spentUsd={data.spentUsd} />
            )}
            {isEditing && <LimitDialog owner={owner} budget={data} onClose={close} />}
          </Stack>
        )}
      </QueryState>
    </Panel>
  );
}

function Spend({ spentUsd, monthlyUsd }: Budget): ReactNode {
  const [spent, limit] = [Number(spentUsd), Number(monthlyUsd)];
  const isReached = monthlyUsd !== null && spent >= limit;
  return (
    <>
      <Group gap="xs">
        <Text fz={24} lh={1.2} fw={600}>
          {formatUsd(spentUsd)}
        </Text>
        {isReached && <Badge color="red">Limit reached</Badge>}
      </Group>
      {monthlyUsd !== null && (
        <Progress
          aria-label="Spend against its limit"
          color={isReached ? 'red' : undefined}
          value={isReached ? 100 : Math.max(0, spent / limit) * 100}
        />
      )}
      <Text c="dimmed">
        {monthlyUsd === null
          ? 'No spend limit is set.'
          : `The limit is ${formatUsd(monthlyUsd)} for each calendar month in UTC.`}
      </Text>
    </>
  );
}

/** What else stops an organization's spending, and only the operator can change. */
function OperatorTerms({ org, spentUsd }: { org: string; spentUsd: string }): ReactNode {
  const account = useOrg(org).data;
  const cap = $api.useQuery('get', '/admin/v1/orgs/{org}/usage-cap', { params: { path: { org } } })
    .data?.monthlyUsd;
  if (!cap && !account?.prepaid) return null;
  return (
    <Group gap="xs">
      {cap && (
        <Badge color={Number(spentUsd) >= Number(cap) ? 'red' : 'gray'}>
          Operator's cap: {formatUsd(cap)} a month
        </Badge>
      )}
      {account?.prepaid && (
        <Badge color={Number(account.balanceUsd) > 0 ? 'gray' : 'red'}>
          Prepaid balance: {formatUsd(account.balanceUsd)}
        </Badge>
      )}
    </Group>
  );
}

function LimitDialog(props: { owner: Owner; budget: Budget; onClose: () => void }): ReactNode {
  const { owner, budget, onClose } = props;
  const form = useForm({
    initialValues: { monthlyUsd: budget.monthlyUsd ?? '' },
    validate: { monthlyUsd: validateUsd },
  });
  return (
    <FormDialog
      title="Set spend limit"
      submitLabel="Save"
      form={form}
      onClose={onClose}
      onSubmit={({ monthlyUsd }) => putSpendLimit(owner, monthlyUsd.trim())}
    >
      <UsdInput
        label="Monthly limit in USD"
        description={`Calls are refused once the ${owner.level} has spent this. Blank removes the limit.`}
        placeholder="No limit"
        data-autofocus
        {...form.getInputProps('monthlyUsd')}
      />
    </FormDialog>
  );
}
