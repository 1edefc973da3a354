import { Badge } from '@mantine/core';
import { upperFirst } from '@mantine/hooks';
import type { ReactNode } from 'react';

const COLORS = { pending: 'yellow', approved: 'green', denied: 'gray' };

export function StatusBadge({ status }: { status: keyof typeof COLORS }): ReactNode {
  return <Badge color={COLORS[status]}>{upperFirst(status)}</Badge>;
}
