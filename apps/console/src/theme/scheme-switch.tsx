import { useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { IconMoon, IconSun } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { IconButton } from '../page/icon-button.js';

export function SchemeSwitch(): ReactNode {
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';
  return (
    <IconButton
      icon={other === 'dark' ? IconMoon : IconSun}
      label={`Switch to the ${other} theme`}
      onClick={() => {
        setColorScheme(other);
      }}
    />
  );
}
