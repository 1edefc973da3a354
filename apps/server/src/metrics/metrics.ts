import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Registry } from 'prom-client';
import type { RefusalCode } from '#policy';
import { RedisWatch } from '../replicas/redis-watch.js';

type Outcome = RefusalCode | 'admitted';

@Injectable()
export class Metrics {
  readonly registry = new Registry();
  /** prom-client hashes the labels on every increment, so decisions are handed over when scraped. */
  private readonly unscraped = new Map<Outcome, number>([['admitted', 0]]);

  constructor(redis: RedisWatch) {
    new Gauge({
      name: 'tokenweir_replicas',
      help: 'Replicas that share each limit, as this one last knew.',
      registers: [this.registry],
      collect() {
        this.set(redis.replicas);
      },
    });
    const { unscraped } = this;
    new Counter({
      name: 'tokenweir_decisions_total',
      help: 'Calls decided, by outcome.',
      labelNames: ['outcome'],
      registers: [this.registry],
      collect() {
        for (const [outcome, count] of unscraped) this.inc({ outcome }, count);
        unscraped.clear();
      },
    });
  }

  countDecision(outcome: Outcome): void {
    this.unscraped.set(outcome, (this.unscraped.get(outcome) ?? 0) + 1);
  }
}
