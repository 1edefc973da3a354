import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import getPort from 'get-port';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { countOf, times } from '#harness';
import { canCluster, useCluster } from '../cluster.js';
import { startClusterNode, startRedisCluster, startSentinel, startSingle } from './topologies.js';

const folder = mkdtempSync(join(tmpdir(), 'tokenweir-certificate-'));
const certificate = { file: join(folder, 'certificate.pem'), keyFile: join(folder, 'key.pem') };

// For the name alone, as a hosted Redis's is.
beforeAll(() => {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1';
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
  const files = ['-out', certificate.file, '-keyout', certificate.keyFile];
  execFileSync('openssl', [...request.split(' '), ...subject, ...files], { stdio: 'pipe' });
});
afterAll(() => rmSync(folder, { recursive: true }));

describe.skipIf(!canCluster).each([
  ['REDIS_URL', startSingle],
  ['REDIS_CLUSTER_NODES', startRedisCluster],
  ['REDIS_SENTINELS', startSentinel],
])('%s with TLS and an ACL user', (variable, start) => {
  const cluster = useCluster(
    1,
    () => ({ ...cluster.redis.env, REDIS_TLS: 'true', NODE_EXTRA_CA_CERTS: certificate.file }),
    () => start({ certificate }),
  );

  async function expectRefusal(env, reason) {
    const outcome = await cluster.addReplica(env).then(() => 'It started.', String);
    expect(outcome).toMatch(new RegExp(`exited with 1:\ntokenweir: ${variable} .*${reason}.*\n$`));
    expect(outcome).not.toContain('hunter');
  }

  it('counts in Redis, as that user', async () => {
    const [api] = cluster.replicas;
    const { key, orgId } = await api.createTenant({ rpm: 5 });
    expect(countOf(await times(10, () => api.embed(key)), 200)).toBe(5);
    const servers = cluster.redis.masters ?? cluster.redis.nodes.slice(0, 1);
    const keys = await Promise.all(servers.map((server) => server.call('KEYS', `*${orgId}*`)));
    expect(keys.flat()).not.toEqual([]);
    for (const server of servers)
      expect(await server.call('CLIENT', 'LIST')).toContain('user=tokenweir');
  });

  it('does not start with a certificate that it does not trust', () =>
    expectRefusal({ NODE_EXTRA_CA_CERTS: undefined }, 'self.signed certificate'));

  it('does not start with a wrong password', () =>
    expectRefusal({ REDIS_PASSWORD: 'hunter3' }, 'WRONGPASS'));

  if (variable !== 'REDIS_URL')
    it('does not start with a wrong address', async () =>
      expectRefusal(
        { [variable]: `127.0.0.1:${await getPort({ host: '127.0.0.1' })}` },
        'ECONNREFUSED',
      ));

  if (variable === 'REDIS_CLUSTER_NODES')
    it('does not start on a cluster that has not been formed', async () => {
      const node = await startClusterNode(certificate);
      onTestFinished(() => node.stop());
      await expectRefusal({ [variable]: node.address }, 'no slots');
    });

  if (variable === 'REDIS_SENTINELS')
    it("does not start with a wrong sentinel password or master's name", async () => {
      await expectRefusal({ REDIS_SENTINEL_PASSWORD: 'hunter3' }, 'WRONGPASS');
      await expectRefusal({ REDIS_SENTINEL_NAME: 'other' }, 'No such master');
    });
});
