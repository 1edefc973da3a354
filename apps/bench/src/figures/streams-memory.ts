import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import pidusage from 'pidusage';
import { sum } from 'simple-statistics';
import { times } from '../built.js';
import { counted } from '../counted.js';
import type { Figure, Sized } from '../figure.js';
import { requireEqual } from '../ledger/require-equal.js';
import { stream, type Streamed, type Target } from '../streams/caller.js';
import { startGateway } from '../streams/gateway.js';
import { beginAnswer, CHUNK, endAnswer } from '../streams/upstream.js';

/** Well within a listen backlog, so that no connection has to be tried again. */
const OPENING_AT_ONCE = 100;
const CHUNK_EVERY_MS = 200;
/** Counted from when the last stream has its first event. */
const ALL_OPEN_MS = 2000;
const SAMPLE_EVERY_MS = 50;

/** Resolves once every stream has its first event, with how each will end. */
async function openAll(target: Target, count: number): Promise<Promise<Streamed>[]> {
  const streams: Promise<Streamed>[] = [];
  await times(OPENING_AT_ONCE, async () => {
    while (streams.length < count) {
      await new Promise<void>((resolve, reject) => {
        const streamed = stream(target, resolve);
        streamed.catch(reject);
        streams.push(streamed);
      });
    }
  });
  return streams;
}

async function peakRssBytes(pid: number, work: Promise<unknown>): Promise<number> {
  const finished = work.then(() => true);
  const sample = async (): Promise<number> => {
    let peak = 0;
    do peak = Math.max(peak, (await pidusage(pid)).memory);
    while (!(await Promise.race([finished, sleep(SAMPLE_EVERY_MS, false)])));
    return peak;
  };
  return (await Promise.all([sample(), finished]))[0];
}

export const figure: Figure<Sized> = {
  unit: 'MB',
  target: { under: 400 },
  cases: [200, 2000].map((size) => ({
    label: `streams, peak RSS with ${counted(size, 'open stream')}`,
    size,
  })),
  async start(stage) {
    const open = new Set<ServerResponse>();
    let sent = 0;
    const gateway = await startGateway(stage, (response) => {
      beginAnswer(response);
      sent++;
      open.add(response);
      const ticker = setInterval(() => {
        if (response.writableEnded) return;
        response.write(CHUNK);
        sent++;
      }, CHUNK_EVERY_MS);
      response.once('close', () => {
        clearInterval(ticker);
        open.delete(response);
      });
    });

    async function round(count: number): Promise<void> {
      sent = 0;
      const tenant = await gateway.newTenant();
      const streams = await openAll(tenant, count);
      await sleep(ALL_OPEN_MS);
      requireEqual('the streams open at once', open.size, count);
      open.forEach(endAnswer);
      const received = (await Promise.all(streams)).map(({ chunks }) => chunks);
      requireEqual('the chunks received', sum(received), sent);
      await tenant.requireBilled(count);
    }

    return {
      stop: () => gateway.stop(),
      read: async ({ size }) => (await peakRssBytes(gateway.pid, round(size))) / 1e6,
    };
  },
};
