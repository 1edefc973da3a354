import { Button } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';

export function AddButton(props: {
  onClick: () => void;
  disabled?: boolean;
  children: string;
}): ReactNode {
  return <Button leftSection={<IconPlus size={16} aria-hidden />} {...props} />;
}
