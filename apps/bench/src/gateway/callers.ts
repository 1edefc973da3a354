import type { Client, TestProject } from '../built.js';
import type { Load } from '../contender.js';
import { runWrk } from '../http/wrk.js';
import { requireBilled } from '../ledger/require-billed.js';
import { requireEqual } from '../ledger/require-equal.js';
import { requireFaultless } from '../measure.js';
import { HIGH_LIMITS, MODEL } from '../workload.js';
import { EMBEDDINGS_PATH, type LargeCall, SMALL_BODY, TOKENS_USED } from './calls.js';
import { requireEmbeddingsBilled } from './servers.js';

async function newTenant(client: Client, model: string): Promise<TestProject> {
  const limits = { rpm: HIGH_LIMITS.orgRpm, tpm: HIGH_LIMITS.orgTpm };
  return client.createProject(await client.createOrg(limits, model));
}

/** A new tenant's embeddings of one text, with their bill checked. */
export async function smallCalls(
  client: Client,
  connections: number,
  seconds: number,
): Promise<Load> {
  const { key, orgId } = await newTenant(client, MODEL);
  const bodies = [JSON.stringify(SMALL_BODY)];
  const load = await runWrk({
    url: client.url + EMBEDDINGS_PATH,
    token: key,
    bodies,
    connections,
    seconds,
  });
  await requireEmbeddingsBilled(
    client,
    orgId,
    requireFaultless('Tokenweir', load).calls,
    connections,
  );
  return load;
}

export interface LargeCaller {
  readonly call: () => Promise<void>;
  readonly requireBilled: () => Promise<void>;
}

/** A new tenant, which reads its answers to the end and does not parse them. */
export async function largeCaller(
  client: Client,
  { path, model, items, fields }: LargeCall,
): Promise<LargeCaller> {
  const { key, orgId } = await newTenant(client, model);
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const body = Buffer.from(JSON.stringify({ model, ...fields() }));
  let requests = 0;
  return {
    async call() {
      const response = await fetch(client.url + path, { method: 'POST', headers, body });
      await response.body?.pipeTo(new WritableStream());
      requireEqual('the status', response.status, 200);
      requests += 1;
    },
    requireBilled: () =>
      requireBilled(client.url, orgId, { requests, inputTokens: requests * items * TOKENS_USED }),
  };
}
