import type { TextInputProps } from '@mantine/core';
import { IconCurrencyDollar } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { AmountInput } from './amount-input.js';

/** Holds text, as the API takes it, so that no digit is lost. */
export function UsdInput(props: TextInputProps): ReactNode {
  return (
    <AmountInput
      inputMode="decimal"
      leftSection={<IconCurrencyDollar size={15} aria-hidden />}
      {...props}
    />
  );
}
