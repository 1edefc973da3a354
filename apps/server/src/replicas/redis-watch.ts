import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import type { Failover } from '#counters';
import { Directory } from '../directory/directory.js';
import { Chores } from '../startup/chores.js';
import { Counted, type Shared } from '../startup/counted.js';
import { Log } from '../startup/runtime.js';
import { Settings } from '../startup/settings.js';
import { RollCall } from './roll-call.js';
import { ShardProbe } from './shard-probe.js';

const EVERY_MS = 250;
const FORGET_EVERY_MS = 60_000;

/** Keeps what a replica needs in order to go on without Redis, and brings it back when Redis is. */
@Injectable()
export class RedisWatch implements OnModuleInit, OnApplicationShutdown {
  /** Whether Redis, or a shard of it, is away. Never, with counters in the process. */
  isAway = false;
  private rollFault: unknown;
  private readonly shared: (Shared & { roll: RollCall }) | undefined;
  /** Only where calls are refused without Redis. Otherwise the groups that fall back tell of a fault. */
  private readonly probe: ShardProbe | undefined;
  private readonly chores: Chores;

  constructor(
    { shared }: Counted,
    private readonly directory: Directory,
    { whenRedisDown }: Settings,
    private readonly log: Log,
  ) {
    this.chores = new Chores(log);
    this.shared = shared && { ...shared, roll: new RollCall(shared.redis) };
    this.probe = shared && whenRedisDown === 'refuse' ? new ShardProbe(shared.store) : undefined;
  }

  get replicas(): number {
    return this.shared?.roll.replicas ?? 1;
  }

  /** Whether every call is refused for want of Redis, and not just those of some shards. */
  get refusesAll(): boolean {
    return this.probe?.allFailed ?? false;
  }

  /** Whether another replica has seen a change that this one has not. */
  get isBehind(): boolean {
    return (this.shared?.roll.newestVersion ?? 0) > this.directory.feed.newestVersion;
  }

  async onModuleInit(): Promise<void> {
    if (!this.shared) return;
    const { failover, roll } = this.shared;
    const callRoll = async (): Promise<void> => {
      this.rollFault = await roll
        .call(this.directory.feed.newestVersion)
        .catch((error: unknown) => error);
      failover.replicas = roll.replicas;
    };
    await callRoll();
    this.chores.repeat('Counting replicas', EVERY_MS, callRoll);
    const { probe } = this;
    if (probe) {
      this.chores.repeat('Probing Redis', EVERY_MS, async () => {
        await probe.run();
        this.report(failover);
      });
    }
    this.chores.repeat('Writing back to Redis', EVERY_MS, () => {
      this.report(failover);
      return failover.writeBack();
    });
    this.chores.repeat('Forgetting old use', FORGET_EVERY_MS, () => {
      failover.forgetExpired();
      return Promise.resolve();
    });
  }

  async onApplicationShutdown(): Promise<void> {
    await this.chores.stop();
    await Promise.allSettled([this.shared?.failover.writeBack(), this.shared?.roll.leave()]);
  }

  private report({ groupsAway, cause }: Failover): void {
    const { probe, replicas } = this;
    const [shardFault] = probe?.faults.values() ?? [];
    const fault = groupsAway > 0 ? cause : (shardFault ?? this.rollFault);
    if (this.isAway === (fault !== undefined)) return;
    this.isAway = !this.isAway;
    if (!this.isAway) {
      this.log.info('Redis is back, and limits are exact again');
      return;
    }
    const effect = probe
      ? 'the calls that it counts get 503'
      : 'this replica enforces its share of each limit';
    const shards = probe && [...probe.faults.keys()].filter(Boolean);
    const reason = fault instanceof Error ? fault.message : String(fault);
    this.log.warn({ reason, replicas, shards }, `Redis is away, so ${effect}`);
  }
}
