import {
  Counters,
  type Counting,
  Failover,
  MemoryStore,
  type RedisClient,
  RedisStore,
} from '#counters';
import type { Database } from '#database';
import type { Metrics } from '../metrics/metrics.js';
import type { RedisSetting } from './redis-setting.js';
import type { Clock, Log } from './runtime.js';
import { blame } from './setting-error.js';
import type { Settings } from './settings.js';

/** Of what `MemoryStore.save` writes. Windows in another format are left behind. */
const SAVED_FORMAT = 1;

export interface Shared {
  readonly redis: RedisClient;
  readonly store: RedisStore;
  readonly failover: Failover;
}

/** Where this replica counts. */
export abstract class Counted {
  abstract readonly counters: Counting;
  /** Undefined if that is in the process. */
  abstract readonly shared: Shared | undefined;
  abstract close(): Promise<void> | void;
}

/** With no `clock` of a test's, Redis keeps the time. */
export async function countInRedis(
  { variable, address }: RedisSetting,
  { whenRedisDown }: Settings,
  log: Log,
  metrics: Metrics,
  clock: Clock | undefined,
): Promise<Counted> {
  const store = await blame(variable, () => RedisStore.connect(address, { clock: clock?.now }));
  const { redis } = store;
  const failover = new Failover(store, {
    now: clock?.now ?? Date.now,
    decideLocally: whenRedisDown === 'local',
    onBatch: metrics.counterBatches.observe,
  });
  // A user that may not ask is not warned.
  const info = await redis.info().catch(() => '');
  if (/^(aof_enabled:0|maxmemory_policy:(?!noeviction))/m.test(info))
    log.warn(
      'Redis needs "appendonly yes" and "maxmemory-policy noeviction" to keep usage while Postgres is away',
    );
  return {
    counters: failover,
    shared: { redis, store, failover },
    close() {
      store.close();
    },
  };
}

/** The windows wait out a clean restart in the database. */
export async function countInProcess(
  { prisma }: Database,
  log: Log,
  metrics: Metrics,
  clock: Clock,
): Promise<Counted> {
  const store = new MemoryStore(clock.now);
  const saved = await prisma.savedCounters.findUnique({ where: { format: SAVED_FORMAT } });
  if (saved) store.load(saved.bytes);
  await prisma.savedCounters.deleteMany();
  return {
    counters: new Counters(store, metrics.counterBatches.observe),
    shared: undefined,
    async close() {
      const data = { format: SAVED_FORMAT, bytes: store.save() };
      await prisma.savedCounters.create({ data, select: { format: true } }).catch(() => {
        log.warn('The last minute of use could not be saved for the next start');
      });
    },
  };
}
