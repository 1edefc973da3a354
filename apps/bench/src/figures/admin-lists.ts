import { Client } from '../built.js';
import { counted } from '../counted.js';
import { type Figure, type Sized, timed } from '../figure.js';
import { requireEqual } from '../ledger/require-equal.js';
import { admitEach } from '../tokenweir/admits.js';
import { addTenants } from '../tokenweir/seed.js';
import { startOnStage } from '../tokenweir/server.js';
import { makeOrg, MODEL, type Tenant } from '../workload.js';

interface Page {
  readonly items: readonly { readonly model?: string; readonly used?: { readonly rpm?: number } }[];
  readonly nextCursor: string | null;
}

type Ask = (client: Client, orgPath: string, projects: number) => Promise<void>;

function firstPage(path: string): Ask {
  return async (client, orgPath) => {
    requireEqual('the page', (await client.must<Page>('GET', orgPath + path)).items.length, 100);
  };
}

const allProjects: Ask = async (client, orgPath, projects) => {
  let listed = 0;
  for (let query: string | null = ''; query !== null;) {
    const { items, nextCursor }: Page = await client.must<Page>(
      'GET',
      `${orgPath}/projects?limit=500${query}`,
    );
    listed += items.length;
    query = nextCursor && `&cursor=${encodeURIComponent(nextCursor)}`;
  }
  requireEqual('the projects listed', listed, projects);
};

const orgLimits: Ask = async (client, orgPath, projects) => {
  const { items } = await client.must<Page>('GET', `${orgPath}/rate-limits`);
  const used = items.find(({ model }) => model === MODEL)?.used?.rpm ?? 0;
  requireEqual('the projects missing from live use', Math.max(0, projects - used), 0);
};

const ASKS = {
  'a page of projects': firstPage('/projects'),
  'every page of projects': allProjects,
  "the organization's limits and live use": orgLimits,
  'live use by project': firstPage(`/rate-limits/${MODEL}/projects?limit=100`),
};

export const figure: Figure<Sized & { readonly ask: Ask }> = {
  unit: 'ms',
  cases: Object.entries(ASKS).flatMap(([name, ask]) =>
    [1000, 10_000].map((size) => ({
      label: `admin, ${name}, ${counted(size, 'project')}`,
      size,
      ask,
    })),
  ),
  async start(stage) {
    const { url, child } = await startOnStage(stage);
    const client = new Client(url);
    const orgs = new Map<number, string>();

    /** Every project has a limit of its own, and has just been used. */
    async function newOrg(projects: number): Promise<string> {
      const workload = makeOrg(projects);
      await addTenants(stage.postgres, workload);
      await admitEach(client, workload.tenants);
      return `/orgs/${(workload.tenants[0] as Tenant).orgId}`;
    }

    return {
      stop: () => child.stop(),
      async read({ size, ask }) {
        const orgPath = orgs.get(size) ?? (await newOrg(size));
        orgs.set(size, orgPath);
        return (await timed(() => ask(client, orgPath, size))).ms;
      },
    };
  },
};
