import { Group, Paper, Title } from '@mantine/core';
import type { ReactNode } from 'react';

interface Props {
  readonly title: string;
  readonly actions?: ReactNode;
  readonly children: ReactNode;
}

/** One of several cards in a view. */
export function Panel({ title, actions, children }: Props): ReactNode {
  return (
    <Paper component="section" aria-label={title} withBorder p="md" miw={0}>
      <Group justify="space-between" gap="xs" mb="xs" mih={30}>
        <Title order={2} fz="sm">
          {title}
        </Title>
        <Group gap={6}>{actions}</Group>
      </Group>
      {children}
    </Paper>
  );
}
