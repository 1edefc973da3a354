import { Paper, Table, type TableProps } from '@mantine/core';
import type { ReactNode } from 'react';

export interface TableCardProps extends TableProps {
  readonly label: string;
  /** On a narrower screen the table scrolls sideways, by keyboard too. */
  readonly minWidth?: number;
}

export function TableCard({ label, minWidth = 640, ...table }: TableCardProps): ReactNode {
  return (
    <Paper
      withBorder
      role="region"
      aria-label={label}
      tabIndex={0}
      pos="relative"
      className="mantine-focus-auto"
      style={{ overflowX: 'auto' }}
    >
      <Table aria-label={label} miw={minWidth} {...table} />
    </Paper>
  );
}
