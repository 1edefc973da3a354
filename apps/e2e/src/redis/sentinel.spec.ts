import { describe, expect, it } from 'vitest';
import { canCluster, eventually, useCluster } from '../cluster.js';
import { expectFailover, FAULTS, isAway, LIMIT } from './failover.js';
import { startSentinel } from './topologies.js';

describe.skipIf(!canCluster).each(Object.keys(FAULTS))(
  'two replicas whose Sentinel master is %s',
  (fault) => {
    const cluster = useCluster(
      2,
      () => cluster.redis.env,
      () => startSentinel({ replicaCount: 1 }),
    );

    it('keep to the limit under load, and go on with the new master', async () => {
      const {
        master,
        replicas: [heir],
      } = cluster.redis;
      const tenant = await cluster.replicas[0].createTenant({ rpm: LIMIT });
      await expectFailover(cluster, { tenant, master, fault });
      expect((await heir.call('ROLE'))[0]).toBe('master');
      expect(await heir.call('CLIENT', 'LIST')).toContain('user=tokenweir');
    });

    it('stop cleanly with neither master nor sentinel', async () => {
      await Promise.all(cluster.redis.nodes.map((node) => node.halt()));
      await eventually(() => cluster.replicas.every(isAway)).toBe(true);
      expect(await cluster.replicas[0].child.stop()).toBe(0);
    });
  },
);
