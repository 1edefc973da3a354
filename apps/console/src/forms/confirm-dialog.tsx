import { Button, Group, Stack } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ErrorAlert } from '../page/error-alert.js';
import { Dialog, type DialogProps } from './dialog.js';

interface Props extends DialogProps {
  readonly confirmLabel: string;
  readonly disabled?: boolean;
  readonly color?: string;
  /** When it succeeds, every view is refreshed and the dialog closes. */
  readonly onConfirm: () => Promise<unknown>;
}

/** Asks before something that cannot be undone. */
export function ConfirmDialog(props: Props): ReactNode {
  const { confirmLabel, disabled, color = 'red', onConfirm, children, ...dialog } = props;
  const { mutate, isPending, error } = useMutation({
    mutationFn: onConfirm,
    onSuccess: dialog.onClose,
  });
  return (
    <Dialog {...dialog}>
      <Stack fz="sm">
        {children}
        {error && <ErrorAlert message={error.message} />}
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={dialog.onClose} data-autofocus>
            Cancel
          </Button>
          <Button
            color={color}
            loading={isPending}
            disabled={disabled}
            onClick={() => {
              mutate();
            }}
          >
            {confirmLabel}
          </Button>
        </Group>
      </Stack>
    </Dialog>
  );
}
