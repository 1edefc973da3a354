import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { Turns } from '../../http/turns.js';

/** Debt up to this makes nobody wait. */
const BURST_MS = 100;
const NOTICE_LEAVING_MS = 100;
const MAX_DEBTORS = 10_000;

/** Keeps each holder's work to a part of one core's time: one piece at once, after its debt is waited off. */
export class TimeShare {
  private readonly turns = new Turns(1);
  private readonly paidOffAt = new LRUCache<string, number>({ max: MAX_DEBTORS });

  constructor(private readonly share: number) {}

  /** No work is done for a caller who has left. */
  turn<Done>(
    holder: string,
    hasLeft: () => boolean,
    work: () => Promise<Done>,
  ): Promise<Done | undefined> {
    return this.turns.take(holder, async () => {
      while (!hasLeft()) {
        const waitMs = this.debtMs(holder) - BURST_MS;
        if (waitMs <= 0) return work();
        await sleep(Math.min(Math.ceil(waitMs), NOTICE_LEAVING_MS));
      }
      return undefined;
    });
  }

  charge(holder: string, tookMs: number): void {
    this.paidOffAt.set(holder, performance.now() + this.debtMs(holder) + tookMs / this.share);
  }

  private debtMs(holder: string): number {
    return Math.max(0, (this.paidOffAt.get(holder) ?? 0) - performance.now());
  }
}
