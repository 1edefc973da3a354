import { describe, expect, it } from 'vitest';
import { useServer } from './server.js';

describe('lists that name organizations and projects', () => {
  const server = useServer();

  it("narrows tokens to an organization, but never beyond the caller's own", async () => {
    const { api } = server;
    const [ours, theirs] = [await api.createTenant(), await api.createTenant()];
    const owner = api.as(await api.createToken('org_owner', { orgId: ours.orgId }));
    await api.createToken('project_owner', { projectId: theirs.id });
    const path = `/tokens?orgId=${theirs.orgId}`;

    expect((await api.must('GET', path)).items).toMatchObject([
      { projectId: theirs.id, orgName: 'Test organization', projectName: 'Test project' },
    ]);
    expect((await owner.must('GET', path)).items).toEqual([]);
  });

  it('still names a deleted project in the audit log', async () => {
    const { id, orgId } = await server.api.createTenant();
    await server.api.must('DELETE', `/projects/${id}`);
    expect(await server.api.audited(orgId, 'key.create')).toMatchObject([
      { orgName: 'Test organization', projectName: 'Test project' },
    ]);
  });
});
