import { Injectable } from '@nestjs/common';
import type { Account } from '#ledger';
import type { Refusal } from '#policy';
import { Directory } from '../directory/directory.js';
import { hasLeft, whenOver } from '../http/exchange.js';
import type { Grant } from '../quota/grant.js';
import { QuotaService } from '../quota/quota.service.js';
import type { Reservation } from '../quota/reservation.js';
import { Clock } from '../startup/runtime.js';
import { Attempts } from './attempts.js';
import { Queue } from './queue.js';
import { Seats } from './seats.js';
import { type Applicant, CALLER_LEFT, type Outcome, type Waiter } from './waiter.js';

const NO_SEAT = 'Too many calls or bytes are waiting for this one to wait.';

function nameOf({ projectId, model, scope }: Account): string {
  return `${projectId}|${model}|${scope}`;
}

/** Admission for calls that would rather wait than be refused, and for those that come behind them. */
@Injectable()
export class Waiting {
  /** By organization, then by `nameOf`. */
  private readonly queues = new Map<string, Map<string, Queue>>();
  private isClosed = false;

  constructor(
    private readonly attempts: Attempts,
    private readonly seats: Seats,
    private readonly clock: Clock,
    quota: QuotaService,
    { feed }: Directory,
  ) {
    quota.onRefund = (account) => {
      this.nudge(account);
    };
    feed.onTick = () => {
      for (const [orgId, queues] of this.queues) {
        if (feed.changedSince(feed.tick - 1, orgId))
          for (const queue of queues.values()) queue.alarm.ring();
      }
    };
  }

  /** If not, the call goes straight to the quota service. */
  concerns({ account }: Grant, maxWaitMs: number): boolean {
    return maxWaitMs > 0 || this.queueOf(account) !== undefined;
  }

  async admit(applicant: Applicant): Promise<Outcome> {
    const { grant, call, maxWaitMs } = applicant;
    const queue = this.queueOf(grant.account);
    if (queue) return this.wait(applicant, queue);

    const outcome = await this.attempts.make(applicant, grant);
    if (hasLeft(call)) {
      if (outcome.allowed) await this.withdraw(outcome.reservation);
      return CALLER_LEFT;
    }
    if (outcome.allowed) return outcome;
    if ((outcome.retryAfterMs ?? Infinity) > maxWaitMs || this.isClosed)
      return this.attempts.giveUp(applicant, outcome);
    return this.wait(applicant, this.queueOf(grant.account) ?? outcome);
  }

  /** For an admission whose caller left before it could be told. */
  async withdraw(reservation: Reservation): Promise<void> {
    await this.attempts.withdraw(reservation);
    this.nudge(reservation.subject.account);
  }

  /** Refuses every waiter, and lets none wait from now on. */
  close(): void {
    this.isClosed = true;
    for (const queues of this.queues.values())
      for (const queue of queues.values()) queue.refuseAll();
  }

  /** `behind` is the call's queue, or its own refusal if it is to begin one. */
  private async wait(applicant: Applicant, behind: Queue | Refusal): Promise<Outcome> {
    const { grant, call, bytes, maxWaitMs } = applicant;
    const giveBack = this.seats.take(grant.account, bytes);
    if (!giveBack) {
      return behind instanceof Queue
        ? this.attempts.turnAway(applicant, behind.refusalOf(applicant), NO_SEAT)
        : this.attempts.giveUp(applicant, behind, NO_SEAT);
    }
    const queue = behind instanceof Queue ? behind : this.open(grant, behind);
    return new Promise<Outcome>((resolve, reject) => {
      const waiter: Waiter = {
        ...applicant,
        deadline: this.clock.now() + maxWaitMs,
        resolve,
        reject,
      };
      queue.join(waiter);
      // A batch has many waiters to one response.
      call.response.setMaxListeners(0);
      whenOver(call, () => {
        queue.leave(waiter);
      });
    }).finally(giveBack);
  }

  private open(grant: Grant, obstacle: Refusal): Queue {
    const { orgId } = grant.account;
    const name = nameOf(grant.account);
    const queues = this.queues.get(orgId) ?? new Map<string, Queue>();
    const queue = new Queue(grant, obstacle, this.attempts, this.clock, () => {
      queues.delete(name);
      if (queues.size === 0) this.queues.delete(orgId);
    });
    this.queues.set(orgId, queues.set(name, queue));
    return queue;
  }

  private queueOf(account: Account): Queue | undefined {
    return this.queues.get(account.orgId)?.get(nameOf(account));
  }

  /** What a project gives back is room for its own queue, and for those that its organization's limit holds up. */
  private nudge({ orgId, projectId, model, scope }: Account): void {
    const queues = this.queues.get(orgId);
    if (!queues) return;
    for (const { grant, obstacle, alarm } of queues.values()) {
      const { account } = grant;
      if (account.model !== model || account.scope !== scope) continue;
      if (account.projectId === projectId || obstacle.level === 'organization') alarm.nudge();
    }
  }
}
