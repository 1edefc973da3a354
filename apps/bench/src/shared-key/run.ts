import { sum } from 'simple-statistics';
import { times } from '../built.js';
import { requireBilled } from '../ledger/require-billed.js';
import type { Stage } from '../stage.js';
import { startTokenweir } from '../tokenweir/server.js';
import { startWorker } from '../worker.js';
import { makeWorkload, type Tenant } from '../workload.js';
import type { Setup } from './caller.js';
import { type Outcome, outcomeOf, type Part } from './outcome.js';
import { type Side, SIDES } from './sides.js';
import { PROCESSES, textsOf, tokensOf } from './texts.js';

/** It takes minutes, so it runs only when a filter is exactly this. */
export const SHARED_KEY = 'shared key';
/** The job's tokens, as a multiple of the limit. */
const WINDOWS = 2.3;

export interface Job extends Outcome {
  readonly side: Side;
}

export interface SharedKey {
  readonly tokens: number;
  readonly tpm: number;
  readonly jobs: readonly Job[];
}

/** All sides run at once, each in an organization of its own, since they mostly wait. */
export async function runSharedKey(stage: Stage): Promise<SharedKey> {
  console.error(`${SHARED_KEY}: one run, of over two minutes...`);
  await stage.clear();
  const texts = Array.from({ length: PROCESSES }, (_, part) => textsOf(part)).flat();
  const tokens = sum(texts.map(tokensOf));
  const tpm = Math.round(tokens / WINDOWS);
  const workload = makeWorkload(SIDES.length, { projectTpm: tpm });
  const { url, stop } = await startTokenweir(stage, workload, { flags: ['--sandbox'] });

  async function prepare(side: Side, index: number): Promise<() => Promise<Job>> {
    const { orgId, key } = workload.tenants[index] as Tenant;
    const callers = await times(PROCESSES, (part) => {
      const setup: Setup = { side: index, part, baseUrl: `${url}/v1`, apiKey: key.secret };
      return startWorker(import.meta.resolve('./caller.js'), setup);
    });
    return async () => {
      const parts = await Promise.all(
        callers.map(({ ask, stop }) => ask('go').finally(stop) as Promise<Part>),
      );
      const outcome = outcomeOf(parts, tpm);
      await requireBilled(url, orgId, outcome.served);
      return { side, ...outcome };
    };
  }

  try {
    // No job begins while another's processes are still loading.
    const starts = await Promise.all(SIDES.map(prepare));
    return { tokens, tpm, jobs: await Promise.all(starts.map((start) => start())) };
  } finally {
    await stop();
  }
}
