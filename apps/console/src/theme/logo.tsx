import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import mark from './logo.svg';

export function Logo(): ReactNode {
  return (
    <Group gap={10} wrap="nowrap">
      <img src={mark} alt="" width={26} height={26} />
      <Text span size="md" fw={650}>
        Tokenweir
      </Text>
    </Group>
  );
}
