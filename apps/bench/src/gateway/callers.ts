import { type Client, type TestProject, times } from '../built.js';
import type { Load } from '../contender.js';
import { runWrk } from '../http/wrk.js';
import { requireBilled } from '../ledger/require-billed.js';
import { requireEqual } from '../ledger/require-equal.js';
import { requireFaultless } from '../measure.js';
import { HIGH_LIMITS, MODEL } from '../workload.js';
import { EMBEDDINGS_PATH, type LargeCall, SMALL_BODY, TOKENS_USED } from './calls.js';
import { requireEmbeddingsBilled } from './servers.js';

const ORG_LIMITS = { rpm: HIGH_LIMITS.orgRpm, tpm: HIGH_LIMITS.orgTpm };

/** In a new organization, unless one is given. */
export async function newTenant(
  client: Client,
  model: string,
  orgId?: string,
): Promise<TestProject> {
  orgId ??= await client.createOrg();
  await client.must('PUT', `/orgs/${orgId}/rate-limits/${model}`, ORG_LIMITS);
  return client.createProject(orgId);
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

/** It reads its answers to the end and does not parse them. */
export function largeSender(
  client: Client,
  { path, model, fields }: LargeCall,
  key: string,
  status = 200,
): () => Promise<void> {
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const body = Buffer.from(JSON.stringify({ model, ...fields() }));
  return async () => {
    const response = await fetch(client.url + path, { method: 'POST', headers, body });
    await response.body?.pipeTo(new WritableStream());
    requireEqual('the status', response.status, status);
  };
}

/** A new tenant. */
export async function largeCaller(client: Client, large: LargeCall): Promise<LargeCaller> {
  const { key, orgId } = await newTenant(client, large.model);
  const send = largeSender(client, large, key);
  let requests = 0;
  return {
    async call() {
      await send();
      requests += 1;
    },
    requireBilled: () =>
      requireBilled(client.url, orgId, {
        requests,
        inputTokens: requests * large.items * TOKENS_USED,
      }),
  };
}

/** Calls without a pause on each connection, until `work` is done. */
export async function callingDuring<Result>(
  work: Promise<Result>,
  connections: number,
  call: () => Promise<void>,
): Promise<Result> {
  let isOver = false;
  const [result] = await Promise.all([
    work.finally(() => (isOver = true)),
    times(connections, async () => {
      while (!isOver) await call();
    }),
  ]);
  return result;
}
