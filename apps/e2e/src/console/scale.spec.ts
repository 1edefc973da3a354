import { beforeAll, describe, expect, it } from 'vitest';
import { Database } from '#database';
import { hasChromium, times } from '#harness';
import { eventually, panel, press, textOf, useConsole } from './browser.js';

const [IDLE, BUSY, SMALL] = [9970, 30, 600];

describe.skipIf(!hasChromium)('the console with 10,000 projects and 200 models', () => {
  const site = useConsole();
  let orgId, busy;

  const addProjects = (orgId, name, length) =>
    site.get(Database).prisma.project.createManyAndReturn({
      data: Array.from({ length }, (_, index) => ({
        id: `prj_${name}_${index}`,
        orgId,
        name: `${name} ${index}`,
      })),
    });

  /** `calls` fills with the address of each call to the admin API. */
  async function watch(path) {
    const calls = [];
    const page = await site.open(path, undefined, async (tab) => {
      await tab.clock.install({ time: site.clock.time });
      tab.on(
        'request',
        (request) => request.url().includes('/admin/') && calls.push(request.url()),
      );
    });
    return { page, calls };
  }

  beforeAll(async () => {
    const { api } = site;
    const { prisma } = site.get(Database);
    orgId = await api.createOrg();
    await addProjects(orgId, 'Idle', IDLE);
    await prisma.model.createMany({
      data: Array.from({ length: 198 - (await prisma.model.count()) }, (_, index) => ({
        model: `model-${index}`,
        kind: 'embedding',
        upstream: 'voyage',
        limits: { rpm: 10 },
      })),
    });
    await api.must('PUT', '/models/free', { kind: 'embedding', upstream: 'voyage', limits: {} });
    await api.putPricedModel('dollar');
    busy = await times(BUSY, () => api.createProject(orgId));
    await times(BUSY, (index) => api.use(busy[index].key, 'dollar', { inputTokens: 1 }));
  });

  it('draws a bounded number of rows, from a bounded number of calls', async () => {
    const { page, calls } = await watch(`/orgs/${orgId}/rate-limits`);
    const rowsOf = (name) => () => page.locator(`table[aria-label="${name}"] tbody tr`).count();
    const visit = (view) => page.locator(`nav a[href$="${orgId}/${view}"]`).click();
    await eventually(rowsOf('Rate limits')).toBe(200);
    await page.getByText(/^9,99\d other projects$/).waitFor();
    expect(await rowsOf('Shares by project')()).toBeLessThan(12);

    await visit('projects');
    await eventually(rowsOf('Projects')).toBe(50);

    await visit('usage');
    const tokens = panel(page, 'Tokens');
    await tokens.getByText('Other', { exact: true }).waitFor();
    expect(await tokens.getByRole('listitem').count()).toBe(6);
    // Polling repeats an address, so this count does not depend on the machine's speed.
    expect(new Set(calls).size).toBeLessThan(40);
  });

  it("finds a token's project without reading them all", async () => {
    const { page, calls } = await watch(`/orgs/${orgId}/tokens`);
    const dialog = page.getByRole('dialog');
    await press(page, 'Create token');
    await dialog.getByLabel('Name').fill('Reader');
    await dialog.getByLabel('Role').selectOption('Project read-only');
    await dialog.getByPlaceholder('Search by name').fill('idle 9969');
    await page.getByRole('option', { name: 'Idle 9969' }).click();
    await press(dialog, 'Create');
    await press(dialog, 'Done');
    await page.getByRole('row').getByText('Idle 9969').waitFor();
    expect(calls.filter((url) => url.includes('cursor='))).toEqual([]);
  });

  it("reads a project's keys only once one is to be chosen", async () => {
    const { page, calls } = await watch(`/projects/${busy[0].id}/refusals`);
    await page.getByText('No recent refusals').waitFor();
    expect(calls.filter((url) => url.includes('/keys'))).toEqual([]);
    await page.getByRole('combobox', { name: 'Key' }).click();
    await page.getByRole('option', { name: 'Test key' }).waitFor();
  });

  it('finds one of many keys, and names it after a reload, without reading them all', async () => {
    const { id } = busy[1];
    await site.get(Database).prisma.apiKey.createMany({
      data: Array.from({ length: SMALL }, (_, index) => ({
        id: `key_spare_${index}`,
        projectId: id,
        name: `Spare ${index}`,
        secretHash: `hash-${index}`,
        maskedSecret: 'masked',
      })),
    });
    const { page, calls } = await watch(`/projects/${id}/refusals`);
    const field = page.getByRole('combobox', { name: 'Key' });
    await field.click();
    await field.fill('spare 599');
    await page.getByRole('option', { name: 'Spare 599' }).click();
    await page.waitForURL('**/refusals?key=key_spare_599');
    await eventually(() => field.inputValue()).toBe('Spare 599');
    await page.reload();
    await eventually(() => field.inputValue()).toBe('Spare 599');
    const reads = calls.filter((url) => url.includes('/keys'));
    expect(reads.filter((url) => !/[?&]limit=(1|50)$/.test(url))).toEqual([]);
  });

  describe('where many projects have used something', () => {
    let path, payer, many;

    const importUsage = (model) =>
      site.api.must('POST', `/orgs/${payer.orgId}/usage-events`, {
        events: many.map(({ id }) => ({
          id: `${model}-${id}`,
          projectId: id,
          model,
          inputTokens: 1,
        })),
      });

    beforeAll(async () => {
      const { api } = site;
      payer = await api.createTenant();
      path = `/orgs/${payer.orgId}/usage`;
      many = await addProjects(payer.orgId, 'Small', SMALL);
      await importUsage('free');
      await api.use(payer.key, 'dollar', { inputTokens: 7 });
    });

    it('asks for no series of the projects that cost nothing', async () => {
      const { page, calls } = await watch(path);
      await eventually(textOf(panel(page, 'Spend'))).toContain('Test project $7.00');
      const series = calls
        .map((url) => new URL(url).searchParams)
        .filter((query) => query.get('groupBy') === 'day,project');
      expect(series.map((query) => query.get('projectId'))).toContain(payer.id);
      expect(series.filter((query) => !query.has('projectId')).map(String)).toEqual([]);
    });

    it('ranks many paying projects anew at each refresh, from a few rows', async () => {
      await importUsage('dollar');
      const { page } = await watch(path);
      const spend = textOf(panel(page, 'Spend'));
      await eventually(spend).toContain('$607.00 in all');
      await eventually(textOf(panel(page, 'Tokens'))).toContain('1,207 in all');
      const reports = [];
      page.on('response', (response) => {
        if (response.url().includes('/usage?')) reports.push(response.json());
      });
      await site.api.must('POST', `/orgs/${payer.orgId}/usage-events`, {
        events: [{ id: 'surge', projectId: 'prj_Small_599', model: 'dollar', inputTokens: 49 }],
      });
      await page.clock.fastForward(30_000);
      await eventually(spend).toContain('$656.00 in all');
      expect(await spend()).toContain('Small 599 $50.00');
      await eventually(textOf(panel(page, 'Tokens'))).toContain('Small 599 51');
      const lengths = (await Promise.all(reports)).map(({ items }) => items.length);
      expect(Math.max(...lengths)).toBe(9);
    });
  });
});
