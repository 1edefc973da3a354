import { Redis } from 'ioredis';
import {
  openPostgres,
  startPostgres,
  startRedis,
  type TestPostgres,
  type TestRedis,
} from './built.js';
import { Profiler } from './profiling/profiler.js';
import { removeTenants } from './tokenweir/seed.js';

/** The servers that all contenders take turns on. */
export interface Stage {
  readonly redis: TestRedis;
  readonly redisClient: Redis;
  readonly postgres: TestPostgres;
  readonly postgresPid: number;
  readonly profiler: Profiler;
  /** Leaves no counters, tenants or usage. */
  clear(): Promise<unknown>;
  stop(): Promise<unknown>;
}

export async function startStage(profileFolder?: string): Promise<Stage> {
  const redis = await startRedis();
  const postgres = await startPostgres();
  // Opening makes the tables.
  await (await openPostgres(postgres.url, { alone: false, onError: console.error })).close();
  const [lock] = await postgres.query<{ text: string }>(
    "SELECT pg_read_file('postmaster.pid') AS text",
  );
  const redisClient = new Redis(redis.url);
  return {
    redis,
    redisClient,
    postgres,
    postgresPid: Number.parseInt(lock?.text ?? ''),
    profiler: new Profiler(profileFolder),
    clear: () => Promise.all([redisClient.flushall(), removeTenants(postgres)]),
    stop() {
      redisClient.disconnect();
      return Promise.all([redis.stop(), postgres.stop()]);
    },
  };
}
