import { Client } from '../built.js';
import type { Load } from '../contender.js';
import type { Figure, Sized } from '../figure.js';
import { runWrk } from '../http/wrk.js';
import { requireFaultless, warmUp } from '../measure.js';
import { labelOf } from '../row.js';
import { admitBody, ADMITS } from '../tokenweir/admits.js';
import { startTokenweir } from '../tokenweir/server.js';
import { HIGH_LIMITS, makeWorkload } from '../workload.js';

const { orgRpm: rpm, orgTpm: tpm } = HIGH_LIMITS;
const LIMITS = {
  standard: { rpm, tpm },
  openai: { rpm, tpm },
  azure: { rpm, tpm },
  anthropic: { rpm, itpm: tpm, otpm: tpm },
};
const ORGS = 1000;

export const figure: Figure<Sized & { readonly profile: string }> = {
  unit: 'admits/s',
  cases: Object.keys(LIMITS).flatMap((profile) =>
    [ORGS / 10, ORGS].map((size) => ({
      label: labelOf({ name: `profile ${profile}`, orgs: size }),
      profile,
      size,
    })),
  ),
  async start(stage, effort) {
    const workload = makeWorkload(ORGS);
    const { url, token, stop } = await startTokenweir(stage, workload);
    for (const [profile, limits] of Object.entries(LIMITS)) {
      await new Client(url).putPricedModel(`bench-${profile}`, { kind: 'chat', profile, limits });
    }

    async function load(profile: string, orgs: number, seconds: number): Promise<Load> {
      const bodies = workload.tenants
        .slice(0, orgs)
        .map((tenant) => JSON.stringify(admitBody(tenant, `bench-${profile}`)));
      const { path, connections } = ADMITS;
      return requireFaultless(
        'Tokenweir',
        await runWrk({ url: url + path, token, bodies, connections, seconds }),
      );
    }

    const warm = new Set<string>();
    return {
      stop,
      async read({ profile, size }) {
        if (!warm.has(profile))
          await warmUp({ load: (seconds) => load(profile, ORGS, seconds) }, ORGS);
        warm.add(profile);
        const { calls, seconds } = await load(profile, size, Math.ceil(effort.seconds / 2));
        return calls / seconds;
      },
    };
  },
};
