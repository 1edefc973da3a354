import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { hasStatus } from './api-error.js';
import type { Schemas } from './client.js';

export const SESSION_KEY = ['session'];

export const queryClient: QueryClient = new QueryClient({
  // The server may be on this machine, so being offline is no reason not to ask it.
  defaultOptions: {
    queries: { retry: false, staleTime: 1000, networkMode: 'always' },
    // An answer may hold a secret, which must not outlive its dialog.
    mutations: { gcTime: 0, networkMode: 'always' },
  },
  queryCache: new QueryCache({ onError: endRefusedSession }),
  mutationCache: new MutationCache({
    onError: endRefusedSession,
    // Changes are rare and reach far (a tier moves every limit), so each one refreshes all.
    onSuccess: () => queryClient.invalidateQueries({ predicate: isTenantData }),
  }),
});

/** Notes who is signed in, or with null that nobody is. Nothing is left from the one before. */
export function setSession(session: Schemas['SessionDto'] | null): void {
  if (session?.id !== queryClient.getQueryData<typeof session>(SESSION_KEY)?.id)
    queryClient.removeQueries({ predicate: isTenantData });
  queryClient.setQueryData(SESSION_KEY, session);
}

function endRefusedSession(error: unknown): void {
  if (hasStatus(error, 401)) setSession(null);
}

function isTenantData({ queryKey }: { queryKey: readonly unknown[] }): boolean {
  return queryKey[0] !== SESSION_KEY[0];
}
