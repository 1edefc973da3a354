import { writeFileSync } from 'node:fs';
import { Redis } from 'ioredis';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { canCluster, useCluster } from '../cluster.js';

// A test here starts several processes, one after another.
vi.setConfig({ testTimeout: 180_000 });

describe.skipIf(!canCluster)('rotating secrets', () => {
  const cluster = useCluster(0);

  async function addReplicaWith(secret, forPostgres = secret) {
    const token = `the-${secret}-token-of-the-operator`;
    const replica = await cluster.addReplica({
      TOKENWEIR_ADMIN_TOKEN: token,
      TOKENWEIR_UPSTREAM_VOYAGE_KEY: secret,
      DATABASE_URL: cluster.postgres.url.replace('postgres@', `tokenweir:${forPostgres}@`),
      REDIS_URL: cluster.redis.url.replace('//', `//:${secret}@`),
    });
    return Object.assign(replica.as(token), { child: replica.child, token });
  }

  it('keeps windows and bills while replicas roll, and then takes no old secret', async () => {
    const { postgres } = cluster;
    await postgres.query("CREATE ROLE tokenweir LOGIN SUPERUSER PASSWORD 'old'");
    const [{ hba_file }] = await postgres.query('SHOW hba_file');
    writeFileSync(hba_file, 'host all postgres all trust\nhost all all all scram-sha-256\n');
    await postgres.query('SELECT pg_reload_conf()');
    const redis = new Redis(cluster.redis.url);
    onTestFinished(() => redis.disconnect());
    await redis.config('SET', 'requirepass', 'old');
    const sentUpstream = [];
    cluster.upstream.handle = ({ request, answer }) => {
      sentUpstream.push(request.headers.authorization);
      answer();
    };

    const old = await addReplicaWith('old');
    const { key, orgId } = await old.createTenant({ rpm: 3 });
    expect((await old.embed(key)).status).toBe(200);

    await redis.acl('SETUSER', 'default', '>new');
    await postgres.query("ALTER ROLE tokenweir PASSWORD 'new'");
    const fresh = await addReplicaWith('new');
    const { reservation } = (await old.admit(key)).body;
    expect(await old.child.stop()).toBe(0);
    await expect(addReplicaWith('old')).rejects.toThrow(/DATABASE_URL .*password/);
    await redis.acl('SETUSER', 'default', '<old');
    await expect(addReplicaWith('old', 'new')).rejects.toThrow(/REDIS_URL .*WRONGPASS/);

    expect((await fresh.settle(reservation, 1)).status).toBe(200);
    expect([(await fresh.embed(key)).status, (await fresh.embed(key)).status]).toEqual([200, 429]);
    expect(await fresh.totals(orgId)).toMatchObject({ requests: 3 });
    expect(sentUpstream).toEqual(['Bearer old', 'Bearer new']);
    expect((await fresh.as(old.token).admin('GET', '/orgs')).status).toBe(401);
  });
});
