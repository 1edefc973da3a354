import { Group, Table, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatDate, formatTime } from '../format/times.js';
import classes from './table-cells.module.css';

/** Its text may be long, with no space to break at. */
export function NameCell({
  children,
  detail,
}: {
  children: ReactNode;
  detail?: ReactNode;
}): ReactNode {
  return (
    <Table.Td miw={150} maw={360} style={{ overflowWrap: 'anywhere' }}>
      <Text fw={500}>{children}</Text>
      {detail && (
        <Text size="xs" c="dimmed">
          {detail}
        </Text>
      )}
    </Table.Td>
  );
}

export function ActionsHeader({ title = 'Actions' }: { title?: string }): ReactNode {
  return (
    <Table.Th ta="right" className={classes.actions}>
      {title}
    </Table.Th>
  );
}

export function ActionsCell({ children }: { children: ReactNode }): ReactNode {
  return (
    <Table.Td className={classes.actions}>
      <Group gap={4} justify="flex-end" wrap="nowrap">
        {children}
      </Group>
    </Table.Td>
  );
}

export function TimeCell({ at, otherwise }: { at: string | null; otherwise?: string }): ReactNode {
  return (
    <Table.Td c={at ? undefined : 'dimmed'} style={{ whiteSpace: 'nowrap' }}>
      {at ? (
        <time dateTime={at}>
          {formatDate(at)}, {formatTime(at)}
        </time>
      ) : (
        otherwise
      )}
    </Table.Td>
  );
}
