import { expect, it, vi } from 'vitest';
import { Directory } from '../src/directory/directory.js';
import { useServer } from './server.js';

const server = useServer();

it('reads a quiet key again after a change, so that it does not depend on Postgres at its next call', async () => {
  const { orgId, key } = await server.api.createTenant();
  await server.api.admit(key);
  await server.api.must('PUT', `/orgs/${orgId}/rate-limits/voyage-4`, { rpm: 77 });
  const cachedLimits = () => server.get(Directory).keys.cached(key)?.orgOverrides.get('voyage-4');
  await vi.waitFor(() => expect(cachedLimits()).toEqual({ rpm: 77 }), 10_000);
});
