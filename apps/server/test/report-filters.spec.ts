import { expect, it } from 'vitest';
import { useServer } from './server.js';

const server = useServer();

it("narrows usage to a project, model or scope, and never to another tenant's", async () => {
  const { api } = server;
  const a = await api.createTenant();
  const [b, stranger] = [await api.createProject(a.orgId), await api.createTenant()];
  await api.use(a.key, 'voyage-4', { inputTokens: 1 });
  await api.use(a.key, 'rerank-2', { inputTokens: 20 });
  await api.use(b.key, 'voyage-4', { inputTokens: 300 });
  await api.use(stranger.key, 'voyage-4', { inputTokens: 4000 });
  const tokens = async (query) =>
    (await api.must('GET', `/orgs/${a.orgId}/usage?${query}`)).totals.inputTokens;

  expect(await tokens(`projectId=${a.id}`)).toBe(21);
  expect(await tokens('model=voyage-4')).toBe(301);
  expect(await tokens('scope=none')).toBe(321);
  expect(await tokens('scope=aws-eu')).toBe(0);
  expect(await tokens(`projectId=${stranger.id}`)).toBe(0);
});

it("narrows refusal counts to a project, and never to another tenant's", async () => {
  const { api } = server;
  const a = await api.createTenant({ rpm: 0 });
  const b = await api.createProject(a.orgId, { rpm: 0 });
  const stranger = await api.createTenant({ rpm: 0 });
  for (const { key } of [a, b, stranger]) await api.admit(key);
  const counts = async ({ id }) =>
    (await api.must('GET', `/orgs/${a.orgId}/refusal-counts?projectId=${id}`)).items;

  expect(await counts(a)).toMatchObject([{ count: 1 }]);
  expect(await counts(stranger)).toEqual([]);
});
