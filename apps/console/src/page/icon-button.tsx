import { ActionIcon, type ActionIconProps, type ElementProps } from '@mantine/core';
import type { Icon } from '@tabler/icons-react';
import type { ReactNode, Ref } from 'react';

interface Props extends ActionIconProps, ElementProps<'button', keyof ActionIconProps> {
  readonly icon: Icon;
  /** Names the thing too, as in "Rename Search": a table has one such button to a row. */
  readonly label: string;
  readonly ref?: Ref<HTMLButtonElement>;
}

export function IconButton({ icon: Glyph, label, ...props }: Props): ReactNode {
  return (
    <ActionIcon aria-label={label} title={label} {...props}>
      <Glyph size={17} stroke={1.75} aria-hidden />
    </ActionIcon>
  );
}
