import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { hasStatus } from './api-error.js';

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

/** Back to the sign-in form, with nothing left for whoever signs in next. */
export function forgetSession(): void {
  queryClient.setQueryData(SESSION_KEY, null);
  queryClient.removeQueries({ predicate: isTenantData });
}

function endRefusedSession(error: unknown): void {
  if (hasStatus(error, 401)) forgetSession();
}

function isTenantData({ queryKey }: { queryKey: readonly unknown[] }): boolean {
  return queryKey[0] !== SESSION_KEY[0];
}
