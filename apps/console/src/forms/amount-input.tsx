import { TextInput, type TextInputProps } from '@mantine/core';
import type { ReactNode } from 'react';

/** Holds text: check it with `validateAmount` and read it with `parseAmount`. */
export function AmountInput(props: TextInputProps): ReactNode {
  return (
    <TextInput
      autoComplete="off"
      spellCheck={false}
      inputWrapperOrder={['label', 'input', 'description', 'error']}
      {...props}
    />
  );
}
