import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Client, runTokenweir } from '#harness';

it('the demo collides at the ceiling and earns a promotion within two minutes, on data of its own', async () => {
  const TMPDIR = mkdtempSync(join(tmpdir(), 'tokenweir-test-'));
  const demo = runTokenweir(['demo'], { TMPDIR, DATABASE_URL: 'not for the demo to read' });
  onTestFinished(async () => {
    await demo.stop('SIGKILL');
    rmSync(TMPDIR, { recursive: true });
  });
  const [, url, orgId, token] = await demo.prints(
    /(http\S+)\/console\/orgs\/(\w+)\S+#token=(\w+)\n/,
  );
  expect(demo.output).not.toContain('An admin write succeeded');
  const api = new Client(url, token);
  const tier = async () => (await api.must('GET', `/orgs/${orgId}`)).tier;
  expect(await tier()).toBe(1);
  await expect.poll(tier, { timeout: 120_000, interval: 1000 }).toBe(2);

  const { items } = await api.must('GET', `/orgs/${orgId}/refusal-counts?groupBy=project,level`);
  expect(items.filter(({ level }) => level === 'organization')).toHaveLength(3);
  expect(await demo.stop('SIGINT')).toBe(0);
  expect(readdirSync(TMPDIR)).toEqual([]);
}, 180_000);
