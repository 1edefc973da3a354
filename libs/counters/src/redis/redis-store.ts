import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import slotOf from 'cluster-key-slot';
import { Cluster, type Result } from 'ioredis';
import { groupOf } from '../meter-key.js';
import { randomSeed, type Store } from '../stores/store.js';
import { connectRedis, type RedisAddress, type RedisClient } from './connect.js';
import { Shard, stalled } from './shard.js';

declare module 'ioredis' {
  interface RedisCommander<Context> {
    runBatchBuffer(keyCount: number, ...rest: unknown[]): Result<Buffer, Context>;
  }
}

const REFRESH_SLOTS_EVERY_MS = 100;

export interface RedisStoreOptions {
  /** For tests and replays. Replicas leave it out and share Redis's clock. */
  readonly clock?: () => number;
}

/** Windows in Redis: exact for any number of replicas. */
export class RedisStore implements Store {
  /** Rises whenever a server may have been replaced by one that knows less. */
  epoch = 0;
  private readonly cluster: Cluster | undefined;
  private readonly shards = new Map<string, Shard>();
  private refreshedSlotsAt = 0;

  private constructor(
    readonly redis: RedisClient,
    private readonly clock: (() => number) | undefined,
  ) {
    this.cluster = redis instanceof Cluster ? redis : undefined;
    // By connections made, not lost: a dead master is tried several times a second.
    const follow = (server: RedisClient): void => void server.on('ready', () => (this.epoch += 1));
    for (const server of this.cluster?.nodes() ?? [redis]) follow(server);
    this.cluster?.on('+node', follow);
    const script = createRequire(import.meta.url).resolve('#package/dist/counters.lua');
    redis.defineCommand('runBatch', { lua: readFileSync(script, 'utf8') });
  }

  static async connect(
    address: string | RedisAddress,
    { clock }: RedisStoreOptions = {},
  ): Promise<RedisStore> {
    const redis = await connectRedis(typeof address === 'string' ? { url: address } : address);
    const store = new RedisStore(redis, clock);
    try {
      // Shows that this user may run scripts.
      const servers = store.cluster?.nodes('master') ?? [redis];
      if (servers.length === 0) throw new Error('The cluster has no slots assigned.');
      await Promise.any(servers.map((server) => server.eval('return 0', 0)));
      return store;
    } catch (error) {
      store.close();
      throw error;
    }
  }

  partOf(key: string): string {
    return this.cluster ? groupOf(key) : '';
  }

  /** Names the server that has a key. */
  shardOf(key: string): string {
    return this.cluster?.slots[slotOf(key)]?.[0] ?? '';
  }

  /**
   * A script carries a deadline. One that a stalled Redis finds later does nothing, so a call that
   * was given up is never charged behind its caller's back.
   */
  async run(keys: readonly string[], program: readonly number[]): Promise<Float64Array> {
    const { redis } = this;
    const packed = Buffer.from(new Float64Array(program).buffer);
    try {
      for (;;) {
        const shard = this.shardNamed(this.shardOf(keys[0] ?? ''));
        if (shard.isStalled) throw stalled();
        if (redis.status !== 'ready') throw new Error('Redis is not connected');
        const [sentAt, deadline] = [performance.now(), shard.deadline()];
        const time = this.clock?.() ?? '';
        const reply = await shard.watch(
          redis.runBatchBuffer(
            keys.length,
            keys,
            packed,
            randomSeed(),
            time,
            deadline < Infinity ? deadline : '',
          ),
        );
        // Copied, since a reply need not start on a multiple of eight bytes.
        const numbers = new Float64Array(new Uint8Array(reply).buffer);
        const ranAt = numbers[0] as number;
        shard.clockLead = ranAt - sentAt;
        if (ranAt <= deadline) return numbers.subarray(1);
      }
    } catch (error) {
      this.refreshSlots();
      throw error;
    }
  }

  close(): void {
    this.redis.disconnect();
  }

  private shardNamed(name: string): Shard {
    let shard = this.shards.get(name);
    if (!shard) this.shards.set(name, (shard = new Shard()));
    return shard;
  }

  /** A master that has failed cannot say who took its place. */
  private refreshSlots(): void {
    if (performance.now() - this.refreshedSlotsAt < REFRESH_SLOTS_EVERY_MS) return;
    this.refreshedSlotsAt = performance.now();
    if (this.cluster?.status === 'ready') this.cluster.refreshSlotsCache();
  }
}
