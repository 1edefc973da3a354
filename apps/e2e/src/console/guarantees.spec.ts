import { describe, expect, it } from 'vitest';
import { hasChromium } from '#harness';
import { button, eventually, inspect, press, textOf, useConsole } from './browser.js';

const TPM = 'Tokens Per Minute (TPM)';

describe.skipIf(!hasChromium)('guarantees and shadow limits in the console', () => {
  const site = useConsole();

  it('sets, shows and ends both, and says who is refused for whose sake', async () => {
    const { api } = site;
    const orgId = await api.createOrg({ tpm: 100_000 });
    const [search, batch] = [await api.createProject(orgId), await api.createProject(orgId)];
    await api.must('PATCH', `/projects/${search.id}`, { name: 'Search' });
    await api.must('PATCH', `/projects/${batch.id}`, { name: 'Batch' });
    const owner = await api.createToken('org_owner', { orgId });
    const page = await site.open(`/projects/${search.id}/rate-limits?model=voyage-4`, owner);
    const [main, dialog] = [textOf(page.getByRole('main')), page.getByRole('dialog')];

    await press(page, 'Guarantee a share of voyage-4');
    await dialog.getByLabel(TPM).fill('200k');
    await press(dialog, 'Save');
    await dialog.locator('[aria-invalid=true]:focus').waitFor();
    await dialog.getByText('Must be at most 100,000 tokens per minute').waitFor();
    await inspect(page, 'guarantee-dialog');
    await dialog.getByLabel(TPM).fill('40k');
    await press(dialog, 'Save');
    await eventually(main).toContain('Guaranteed 40,000 TPM Never lent.');

    await press(page, 'Try a limit for voyage-4');
    await dialog.getByLabel(TPM).fill('25k');
    await press(dialog, 'Start');
    await eventually(main).toContain('Shadow limit 25,000 TPM No calls');
    for (const [{ key }, tokens, status] of [
      [batch, 60_000, 200],
      [batch, 1000, 429],
      [search, 20_000, 200],
      [search, 10_000, 200],
    ])
      expect((await api.admit(key, tokens)).status).toBe(status);
    await eventually(main).toContain('Would have refused 1 of 2 calls (1 by TPM)');
    await inspect(page, 'guarantee-and-shadow');

    const org = await site.open(`/orgs/${orgId}/rate-limits?model=voyage-4`, owner);
    await eventually(() => org.getByRole('main').getByRole('listitem').allInnerTexts()).toEqual([
      'Batch had 1 call refused at the TPM ceiling, now taken by its own calls (60%) and Search (30%); an unused 10% is guaranteed to Search.',
      'Search is protected, with 10,000 TPM of its guarantee left.',
    ]);
    await inspect(org, 'guarantees-of-org');

    await press(page, 'Enforce the shadow limit for voyage-4');
    await press(dialog, 'Enforce');
    await eventually(main).toContain('Guaranteed 25,000 TPM Set as 40,000 TPM');
    await eventually(main).not.toContain('Shadow limit');
    expect((await api.admit(search.key, 1)).body.level).toBe('project');
    await press(page, 'End the guarantee for voyage-4');
    await press(dialog, 'End guarantee');
    await eventually(main).not.toContain('Guaranteed');

    await org.getByRole('link', { name: 'Audit log' }).first().click();
    for (const deed of [
      'Guaranteed the project a share of voyage-4',
      'Started a shadow limit for voyage-4',
      'Ended the shadow limit for voyage-4',
      "Ended the project's guarantee for voyage-4",
    ])
      await org.getByText(deed).waitFor();
  });

  it("lets a project's owner try a limit, but not set a guarantee", async () => {
    const { id } = await site.api.createTenant();
    await site.api.must('PUT', `/projects/${id}/guarantees/voyage-4`, {
      rpm: 5,
      lendWhenIdle: true,
    });
    const token = await site.api.createToken('project_owner', { projectId: id });
    const page = await site.open(`/projects/${id}/rate-limits`, token);
    await button(page, 'Try a limit for voyage-4').waitFor();
    await eventually(textOf(page.getByRole('main'))).toContain('5 RPM Lent when idle.');
    expect(await page.getByRole('button', { name: /guarantee/i }).count()).toBe(0);
  });

  it('tries a limit on a model that has none', async () => {
    await site.api.must('PUT', '/models/open', {
      kind: 'embedding',
      upstream: 'voyage',
      limits: {},
    });
    const { id, orgId } = await site.api.createTenant();
    const page = await site.open(`/projects/${id}/rate-limits?model=open`);
    await press(page, 'Try a limit for open');
    await page.getByLabel(TPM).fill('25k');
    await inspect(page, 'shadow-dialog');
    await press(page.getByRole('dialog'), 'Start');
    await eventually(textOf(page.getByRole('main'))).toContain('Shadow limit 25,000 TPM');

    await page.goto(`${site.api.url}/console/orgs/${orgId}/rate-limits?model=open`);
    await press(page, 'No ceiling: show how projects share open');
    await page.getByText('This model has no ceiling.').waitFor();
  });
});
