import { Injectable } from '@nestjs/common';
import { Counting, type Holder, isUnknown, type Reading, type Verdict } from '#counters';
import { Database } from '#database';
import { DayHistory, type HourOfUse } from '#ledger';
import { Clock } from '../startup/runtime.js';
import type { Grant } from './grant.js';
import { type BoundMeter, holderAt, isDayMeter } from './meters.js';

/** Past this, each is just restored once more. */
const MAX_RESTORED = 500_000;

interface Restoring {
  readonly done: Promise<void>;
  isDone: boolean;
}

/**
 * A minute's window may start again empty, but a day's must not. It is raised to what the ledger
 * knows before this replica first uses it, after a reconnect, and whenever the store has lost it.
 */
@Injectable()
export class DayWindows {
  private readonly restored = new Map<string, Restoring>();
  private readonly history: DayHistory;
  private epoch = 0;

  constructor(
    private readonly counters: Counting,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {
    this.history = new DayHistory(database, clock.now);
  }

  async admit(
    { account, meters, dayMeters: days }: Grant,
    tokens: number,
    input: number,
  ): Promise<Verdict> {
    const first = days.map((meter) => this.restoring(account, meter));
    if (!first.every(({ isDone }) => isDone)) await Promise.all(first.map(({ done }) => done));
    const verdict = await this.counters.admit(meters, tokens, input, true);
    if (!isUnknown(verdict)) return verdict;
    await Promise.all(
      days.map((meter, index) => this.restoring(account, meter, first[index]).done),
    );
    return this.counters.admit(meters, tokens, input);
  }

  /** For people, who should not see an empty day just because no call has come since it was lost. */
  async read(holder: Holder, meters: readonly BoundMeter[]): Promise<Reading[]> {
    const readings = await this.counters.read(meters);
    const empty = meters.find(
      (meter, index) => isDayMeter(meter) && readings[index]?.resetMs === 0,
    );
    const hours = empty ? await this.history.of(holder) : [];
    if (!empty || hours.length === 0) return readings;
    await this.raise(empty, hours);
    return this.counters.read(meters);
  }

  /** One for all the calls that need it, unless that is the one that proved `outdated`. */
  private restoring(account: Holder, meter: BoundMeter, outdated?: Restoring): Restoring {
    if (this.epoch !== this.counters.epoch || this.restored.size >= MAX_RESTORED)
      this.restored.clear();
    this.epoch = this.counters.epoch;
    const known = this.restored.get(meter.key);
    if (known && known !== outdated) return known;
    this.restored.delete(meter.key);
    // Cached keys must go on working without Postgres. A later call restores the window.
    if (!this.database.reachable) return { done: Promise.resolve(), isDone: true };

    const restoring: Restoring = {
      isDone: false,
      done: this.history
        .of(holderAt(meter.level, account))
        .then((hours) => this.raise(meter, hours))
        .catch(() => this.restored.delete(meter.key))
        .then(() => void (restoring.isDone = true)),
    };
    this.restored.set(meter.key, restoring);
    return restoring;
  }

  /** Each hour's use is dated at its start, so the window never holds more than it truly would. */
  private async raise(meter: BoundMeter, hours: HourOfUse[]): Promise<void> {
    const now = this.clock.now();
    let [requests, tokens] = [0, 0];
    const raises = hours.map((hour) => {
      requests += hour.requests;
      // A meter that keeps what was reserved may never have been charged the output.
      tokens += hour.inputTokens + (meter.charge === 'real total' ? hour.outputTokens : 0);
      return this.counters.raise(meter, { ageMs: Math.max(0, now - hour.start), requests, tokens });
    });
    // With no history, this is what makes the window known.
    await Promise.all([
      ...raises,
      this.counters.raise(meter, { ageMs: 0, requests: 0, tokens: 0 }),
    ]);
  }
}
