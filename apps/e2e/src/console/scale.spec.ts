import { describe, expect, it } from 'vitest';
import { Database } from '#database';
import { hasChromium, times } from '#harness';
import { eventually, useConsole } from './browser.js';

describe.skipIf(!hasChromium)('the console with 1,000 projects and 200 models', () => {
  const site = useConsole();

  it('draws a bounded number of rows, from a bounded number of calls', async () => {
    const { api } = site;
    const orgId = await api.createOrg();
    const { prisma } = site.get(Database);
    await prisma.project.createMany({
      data: Array.from({ length: 970 }, (_, index) => ({
        id: `prj_${index}`,
        orgId,
        name: `Idle ${index}`,
      })),
    });
    await prisma.model.createMany({
      data: Array.from({ length: 199 - (await prisma.model.count()) }, (_, index) => ({
        model: `model-${index}`,
        kind: 'embedding',
        upstream: 'voyage',
        limits: { rpm: 10 },
      })),
    });
    await api.putPricedModel('dollar');
    const busy = await times(30, () => api.createProject(orgId));
    await times(30, (index) => api.use(busy[index].key, 'dollar', { inputTokens: 1 }));

    // Polling repeats an address, so the count does not depend on the machine's speed.
    const calls = new Set();
    const page = await site.open(`/orgs/${orgId}/rate-limits`, undefined, async (tab) => {
      await tab.clock.setSystemTime(site.clock.time);
      tab.on('request', (request) => request.url().includes('/admin/') && calls.add(request.url()));
    });
    const rowsOf = (name) => () => page.locator(`table[aria-label="${name}"] tbody tr`).count();
    const visit = (view) => page.locator(`nav a[href$="${orgId}/${view}"]`).click();
    await eventually(rowsOf('Rate limits')).toBe(200);
    await page.getByText(/^99\d other projects$/).waitFor();
    expect(await rowsOf('Shares by project')()).toBeLessThan(12);

    await visit('projects');
    await eventually(rowsOf('Projects')).toBe(50);

    await visit('usage');
    const tokens = page.getByRole('region', { name: 'Tokens', exact: true });
    await tokens.getByText('Other', { exact: true }).waitFor();
    expect(await tokens.getByRole('listitem').count()).toBe(6);
    expect(calls.size).toBeLessThan(40);
  });
});
