import { Injectable } from '@nestjs/common';
import { Counting } from '#counters';
import { BUCKET, GUARANTEE, type Rule, SHARED, WINDOW, WINDOW_WITH_REFUSALS } from '#kernel';
import { NO_USAGE, type Refusal } from '#policy';
import type { Grant } from '../quota/grant.js';
import type { BoundMeter } from '../quota/meters.js';
import { QuotaService } from '../quota/quota.service.js';
import type { Reservation } from '../quota/reservation.js';
import { Clock } from '../startup/runtime.js';
import { Forecast, foreseeable } from './forecast.js';
import type { Applicant, Outcome } from './waiter.js';

const COUNT_REQUESTS: readonly Rule[] = [WINDOW, WINDOW_WITH_REFUSALS, BUCKET, SHARED, GUARANTEE];

function countsRefusals({ rule }: BoundMeter): boolean {
  return rule === WINDOW_WITH_REFUSALS;
}

/** All that waiters ask of the counters. Until a call is given its answer, it leaves no trace. */
@Injectable()
export class Attempts {
  private readonly copies = new WeakMap<Grant, Grant>();

  constructor(
    private readonly quota: QuotaService,
    private readonly counters: Counting,
    private readonly clock: Clock,
  ) {}

  /** A refusal is neither recorded nor charged, whatever the profile. */
  make({ estimate, call }: Applicant, grant: Grant): Promise<Outcome> {
    let copy = this.copies.get(grant);
    if (!copy) {
      const meters = grant.meters.map((meter) =>
        countsRefusals(meter) ? ({ ...meter, rule: WINDOW } as const) : meter,
      );
      this.copies.set(grant, (copy = { isAttempt: true, ...grant, meters }));
    }
    return this.quota.admit(copy, estimate, call.id);
  }

  /** For a call behind others that can never fit, so that the counters say why. */
  async makeOutOfTurn(applicant: Applicant): Promise<Outcome> {
    const grant = await applicant.regrant();
    if ('allowed' in grant) return grant;
    const outcome = await this.make(applicant, grant);
    return outcome.allowed ? outcome : this.turnAway(applicant, outcome);
  }

  /**
   * Ends a call whose attempt was refused, with nobody ahead of it. Where refusals count as requests
   * it is decided once more, which charges it and gives a wait that allows for that charge.
   */
  async giveUp(applicant: Applicant, refusal: Refusal, note?: string): Promise<Outcome> {
    const { grant, estimate, call } = applicant;
    const outcome = grant.meters.some(countsRefusals)
      ? await this.quota.admit({ isAttempt: true, ...grant }, estimate, call.id)
      : refusal;
    return outcome.allowed ? outcome : this.turnAway(applicant, outcome, note);
  }

  /** Records a refusal and charges nothing, since a charge would take the room of those who wait. */
  turnAway({ grant, call }: Applicant, refusal: Refusal, note?: string): Refusal {
    const answer = note ? { ...refusal, message: `${refusal.message} ${note}` } : refusal;
    return this.quota.refuse(grant, answer, call.id);
  }

  /**
   * Undoes an admission of this replica's that nobody received: a settle of zeros alone would leave
   * its request counted. What cannot be undone ages out with its window.
   */
  async withdraw(reservation: Reservation): Promise<void> {
    const { subject, slots, admittedAt } = reservation;
    const ageMs = this.clock.now() - admittedAt;
    await Promise.allSettled([
      ...(subject.meters as readonly BoundMeter[]).flatMap((meter, index) =>
        COUNT_REQUESTS.includes(meter.rule)
          ? this.counters.uncount(meter, slots[index] as number, ageMs)
          : [],
      ),
      this.quota.settle(reservation, NO_USAGE),
    ]);
  }

  async forecast(grant: Grant): Promise<Forecast> {
    const meters = foreseeable(grant);
    const history =
      meters.length > 0 ? await this.counters.history(meters).catch(() => undefined) : undefined;
    return new Forecast(grant, history, this.clock.now());
  }
}
