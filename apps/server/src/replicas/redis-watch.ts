import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Directory } from '../directory/directory.js';
import { Counted, type Shared } from '../startup/counted.js';
import { repeat, type Repeating } from '../startup/repeat.js';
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
  private tasks: Repeating[] = [];

  constructor(
    { shared }: Counted,
    private readonly directory: Directory,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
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
    this.tasks = [
      repeat('Counting replicas', EVERY_MS, this.log, callRoll),
      repeat('Writing back to Redis', EVERY_MS, this.log, () => {
        this.report(failover.groupsAway > 0 ? failover.cause : this.rollFault);
        return failover.writeBack();
      }),
      repeat('Forgetting old use', FORGET_EVERY_MS, this.log, () => {
        failover.forgetExpired();
        return Promise.resolve();
      }),
    ];
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all(this.tasks.map((task) => task.stop()));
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
