import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Directory } from '../directory/directory.js';
import { Chores } from '../startup/chores.js';
import { Counted, type Shared } from '../startup/counted.js';
import { Log } from '../startup/runtime.js';
import { Settings } from '../startup/settings.js';
import { RollCall } from './roll-call.js';

const EVERY_MS = 250;
const FORGET_EVERY_MS = 60_000;

/** Keeps what a replica needs in order to go on without Redis, and brings it back when Redis is. */
@Injectable()
export class RedisWatch implements OnModuleInit, OnApplicationShutdown {
  /** Whether Redis, or a shard of it, is away. Never, with counters in the process. */
  isAway = false;
  private rollFault: unknown;
  private readonly shared: (Shared & { roll: RollCall }) | undefined;
  private readonly chores: Chores;

  constructor(
    { shared }: Counted,
    private readonly directory: Directory,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    this.chores = new Chores(log);
    this.shared = shared && { ...shared, roll: new RollCall(shared.redis) };
  }

  get replicas(): number {
    return this.shared?.roll.replicas ?? 1;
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
    this.chores.repeat('Writing back to Redis', EVERY_MS, () => {
      this.report(failover.groupsAway > 0 ? failover.cause : this.rollFault);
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

  private report(fault: unknown): void {
    if (this.isAway === (fault !== undefined)) return;
    this.isAway = !this.isAway;
    if (!this.isAway) {
      this.log.info('Redis is back, and limits are exact again');
      return;
    }
    const effect =
      this.settings.whenRedisDown === 'local'
        ? 'this replica enforces its share of each limit'
        : 'calls get 503';
    const reason = fault instanceof Error ? fault.message : String(fault);
    this.log.warn({ reason, replicas: this.replicas }, `Redis is away, so ${effect}`);
  }
}
