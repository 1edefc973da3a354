import { Box, Button, Paper, Skeleton, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { ErrorAlert } from './error-alert.js';

interface Props<Data> {
  readonly query: { data: Data | undefined; error: unknown; refetch: () => Promise<unknown> };
  /** Shown in place of a list with nothing in it. */
  readonly empty?: ReactNode;
  readonly children: (data: Data) => ReactNode;
}

/** Loading, failed, empty or loaded. A refresh that fails leaves what was loaded in view. */
export function QueryState<Data>({ query, empty, children }: Props<Data>): ReactNode {
  const { data, error } = query;
  const failure = error instanceof Error && (
    <Box mb="sm">
      <ErrorAlert message={error.message}>
        <Button size="compact-xs" variant="default" onClick={() => void query.refetch()}>
          Try again
        </Button>
      </ErrorAlert>
    </Box>
  );
  if (data === undefined) return failure || <Loading />;
  const isEmpty = Array.isArray(data) && data.length === 0;
  return (
    <>
      {failure}
      {isEmpty && empty ? empty : children(data)}
    </>
  );
}

function Loading(): ReactNode {
  return (
    <Paper withBorder p="md" role="status" aria-label="Loading">
      <Stack>
        {['35%', '100%', '100%', '70%'].map((width, line) => (
          <Skeleton key={line} height={16} width={width} />
        ))}
      </Stack>
    </Paper>
  );
}
