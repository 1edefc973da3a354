import { Injectable } from '@nestjs/common';
import { Database } from '#database';
import { Settles } from '#ledger';
import { FirstStart } from '../first-start/first-start.js';
import { RedisWatch } from '../replicas/redis-watch.js';

/** A replica that can still decide and bill stays ready: a fault that all share must not take all away. */
@Injectable()
export class Readiness {
  isStopping = false;

  constructor(
    private readonly firstStart: FirstStart,
    private readonly database: Database,
    private readonly settles: Settles,
    private readonly redis: RedisWatch,
  ) {}

  /** Why it is not ready, if it is not. */
  get fault(): string | undefined {
    if (this.isStopping) return 'The server is stopping.';
    if (!this.firstStart.done) return 'The server is starting.';
    if (!this.settles.canStore) return 'Usage cannot be stored.';
    if (this.redis.refusesAll) return 'Redis cannot be reached.';
    if (!this.database.reachable && this.redis.isBehind)
      return 'Another replica has a change that this one cannot read.';
    return undefined;
  }
}
