import { Client, type Environment } from '../built.js';
import type { Server } from '../http/contender.js';
import { requireEqual } from '../ledger/require-equal.js';
import type { Setup } from '../peers/portkey.js';
import type { Stage } from '../stage.js';
import { addTenants } from '../tokenweir/seed.js';
import { startOnStage } from '../tokenweir/server.js';
import { startWorker } from '../worker.js';
import { type Tenant, TOKENS_PER_CALL, type Workload } from '../workload.js';
import { TOKENS_USED } from './calls.js';

const UPSTREAM_KEY = 'a-stand-in-credential';

export async function startUpstream(): Promise<Server> {
  const { ready, pid, stop } = await startWorker<{ url: string }>(
    import.meta.resolve('./upstream.js'),
    {},
  );
  return { ...ready, token: UPSTREAM_KEY, pids: [pid], stop };
}

/** The stand-in's process is left out of `pids`, as it is the same work on every side. */
async function beforeUpstream(
  start: (upstreamUrl: string) => Promise<Omit<Server, 'token'>>,
): Promise<Server> {
  const upstream = await startUpstream();
  const gateway = await start(`${upstream.url}/v1`).catch(async (error: unknown) => {
    await upstream.stop();
    throw error;
  });
  return { ...gateway, token: UPSTREAM_KEY, stop: () => gateway.stop().finally(upstream.stop) };
}

export function startPortkey(): Promise<Server> {
  return beforeUpstream(async (upstreamUrl) => {
    const setup: Setup = { upstreamUrl };
    const { ready, pid, stop } = await startWorker<{ url: string }>(
      import.meta.resolve('../peers/portkey.js'),
      setup,
    );
    const headers = { 'x-portkey-provider': 'voyage', 'x-portkey-custom-host': upstreamUrl };
    return { ...ready, headers, pids: [pid], stop };
  });
}

/** Tokenweir, with no tenants of its own. */
export function startGateway(stage: Stage, env?: Environment): Promise<Omit<Server, 'token'>> {
  return beforeUpstream(async (upstreamUrl) => {
    const { url, child } = await startOnStage(stage, {
      env: {
        TOKENWEIR_UPSTREAM_VOYAGE_URL: upstreamUrl,
        TOKENWEIR_UPSTREAM_VOYAGE_KEY: UPSTREAM_KEY,
        ...env,
      },
    });
    return { url, pids: [child.pid], stop: () => child.stop() };
  });
}

/** Each answered call is billed for its usage. One that was cut off may be too, or for its estimate. */
export async function requireEmbeddingsBilled(
  client: Client,
  orgId: string,
  calls: number,
  cutOff: number,
): Promise<void> {
  const { requests, inputTokens } = (await client.totals(orgId)) as {
    requests: number;
    inputTokens: number;
  };
  const unanswered = Math.min(Math.max(requests - calls, 0), cutOff);
  const least = calls * TOKENS_USED;
  requireEqual(
    'the bill',
    { requests, inputTokens },
    {
      requests: calls + unanswered,
      inputTokens: Math.min(Math.max(inputTokens, least), least + unanswered * TOKENS_PER_CALL),
    },
  );
}

export async function startTenantGateway(stage: Stage, workload: Workload): Promise<Server> {
  await addTenants(stage.postgres, workload);
  const gateway = await startGateway(stage);
  const { key, orgId } = workload.tenants[0] as Tenant;
  return {
    ...gateway,
    token: key.secret,
    verify: (calls, cutOff) =>
      requireEmbeddingsBilled(new Client(gateway.url), orgId, calls, cutOff),
  };
}
