import { type AdminClient, createAdminClient } from '#sdk/admin';
import type { ProblemDto } from '../http/problem-answer.js';

export type { AdminClient };

/** The generated client, but one that throws the server's reason. */
export function connect(url: string, token: string): AdminClient {
  const client = createAdminClient({ url, token });
  client.use({
    async onResponse({ response }) {
      if (!response.ok) throw new Error(((await response.json()) as ProblemDto).detail);
    },
  });
  return client;
}

export async function dataOf<Data>(call: Promise<{ data?: Data }>): Promise<Data> {
  return (await call).data as Data;
}
