import { Injectable, type OnModuleInit } from '@nestjs/common';
import { collectDefaultMetrics, Gauge } from 'prom-client';
import { Database } from '#database';
import { Settles } from '#ledger';
import { Bookkeeper } from '../billing/bookkeeper.js';
import { Capacity } from '../http/capacity.js';
import { RedisWatch } from '../replicas/redis-watch.js';
import { Settings } from '../startup/settings.js';
import { Seats } from '../waiting/seats.js';
import { Metrics } from './metrics.js';

/** The replica's state. Each is read from memory, so that a scrape waits on nothing. */
@Injectable()
export class Gauges implements OnModuleInit {
  constructor(
    private readonly metrics: Metrics,
    private readonly redis: RedisWatch,
    private readonly database: Database,
    private readonly settles: Settles,
    private readonly bookkeeper: Bookkeeper,
    private readonly capacity: Capacity,
    private readonly seats: Seats,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    const { redis, database, settles, bookkeeper, capacity, seats, settings } = this;
    collectDefaultMetrics({ register: this.metrics.registry });
    this.gauge(
      'tokenweir_replicas',
      'Replicas that share each limit, as this one last knew.',
      () => redis.replicas,
    );
    this.gauge('tokenweir_redis_away', '1 while Redis, or a shard of it, is away.', () =>
      Number(redis.isAway),
    );
    this.gauge('tokenweir_postgres_reachable', '1 while Postgres answers.', () =>
      Number(database.reachable),
    );
    this.gauge(
      'tokenweir_ledger_lag_seconds',
      'All usage that was settled longer ago than this is billed.',
      () => bookkeeper.lagMs / 1000,
    );
    this.gauge(
      'tokenweir_spill_entries',
      'Settles that wait in Redis for Postgres. Absent while Redis cannot be asked.',
      () => settles.spill?.size,
    );
    this.gauge(
      'tokenweir_spill_limit_entries',
      'Settles that may wait in Redis.',
      () => settles.spill && settings.maxSpilled,
    );
    this.gauge(
      'tokenweir_buffer_used_ratio',
      'The part of the memory for calls in flight that is in use.',
      () => 1 - capacity.free / settings.bufferBytes,
    );
    this.gauge(
      'tokenweir_waiting_calls',
      'Calls that wait for room in a limit.',
      () => seats.taken,
    );
  }

  private gauge(name: string, help: string, read: () => number | undefined): void {
    new Gauge({
      name,
      help,
      registers: [this.metrics.registry],
      collect() {
        const value = read();
        if (value === undefined) this.remove({});
        else this.set(value);
      },
    });
  }
}
