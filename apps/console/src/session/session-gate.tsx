import { Center, Loader } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { SessionContext, sessionQuery } from './session.js';
import { SignIn } from './sign-in.js';

export function Starting(): ReactNode {
  return (
    <Center h="100dvh">
      <Loader size="sm" role="status" aria-label="Loading" />
    </Center>
  );
}

/** The sign-in form stands in for any view, so the address is still there afterwards. */
export function SessionGate({ children }: { children: ReactNode }): ReactNode {
  const { data: session, isPending, error } = useQuery(sessionQuery);
  if (isPending) return <Starting />;
  if (!session) return <SignIn key={error?.message} reason={error?.message} />;
  return (
    <SessionContext key={session.id} value={session}>
      {children}
    </SessionContext>
  );
}
