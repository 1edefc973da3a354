import { Client } from '../built.js';
import { counted } from '../counted.js';
import { type Figure, type Sized, timed } from '../figure.js';
import { admitEach, BATCH } from '../tokenweir/admits.js';
import { addTenants } from '../tokenweir/seed.js';
import { startOnStage } from '../tokenweir/server.js';
import { makeWorkload, type Tenant } from '../workload.js';

const KEYS_PER_ORG = 10;

export const figure: Figure<Sized> = {
  unit: 'admits/s',
  cases: [10_000, 100_000].map((size) => ({
    label: `cold cache, ${counted(size, 'key')}, each once, ${BATCH} to a call`,
    size,
    isLong: size > 10_000,
  })),
  async start(stage) {
    const { url, child } = await startOnStage(stage);
    return {
      stop: () => child.stop(),
      async read({ size }) {
        const { tenants: keys, limits } = makeWorkload(size);
        const tenants = keys.map((key, at) => {
          const { orgId, projectId } = keys[at % (size / KEYS_PER_ORG)] as Tenant;
          return { ...key, orgId, projectId };
        });
        await addTenants(stage.postgres, { tenants, limits });
        const { ms } = await timed(() => admitEach(new Client(url), tenants));
        return size / (ms / 1000);
      },
    };
  },
};
