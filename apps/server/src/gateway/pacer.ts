import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { Turns } from '../http/turns.js';

/** The part of the event loop's time that counting one organization's large bodies may take. */
export const LOOP_SHARE = { admitted: 1 / 2, refused: 1 / 20 };
/** Debt up to this makes nobody wait. */
const BURST_MS = 100;
const MAX_DEBTORS = 10_000;

/** Parsing a body holds up every other call, so each organization waits off the time that it took. */
export class Pacer {
  private readonly turns = new Turns(1);
  private readonly paidOffAt = new LRUCache<string, number>({ max: MAX_DEBTORS });

  /** The caller is to parse and `charge` before the event loop turns again. */
  turn(orgId: string, hasLeft: () => boolean): Promise<void> {
    return this.turns.take(orgId, async () => {
      await nextTurn();
      while (!hasLeft() && this.debtMs(orgId) > BURST_MS) await sleep(BURST_MS);
    });
  }

  charge(orgId: string, ms: number): void {
    this.paidOffAt.set(orgId, performance.now() + this.debtMs(orgId) + ms);
  }

  private debtMs(orgId: string): number {
    return Math.max(0, (this.paidOffAt.get(orgId) ?? 0) - performance.now());
  }
}
