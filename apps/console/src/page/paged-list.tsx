import { Button, Center } from '@mantine/core';
import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { QueryState } from './query-state.js';

interface Props<Item> {
  /** From `usePages`. */
  readonly query: UseInfiniteQueryResult<Item[]>;
  readonly empty: ReactNode;
  readonly children: (items: Item[]) => ReactNode;
}

export function PagedList<Item>({ query, empty, children }: Props<Item>): ReactNode {
  return (
    <>
      <QueryState query={query} empty={empty}>
        {children}
      </QueryState>
      {query.hasNextPage && (
        <Center mt="md">
          <Button
            variant="default"
            loading={query.isFetchingNextPage}
            onClick={() => void query.fetchNextPage()}
          >
            Load more
          </Button>
        </Center>
      )}
    </>
  );
}
