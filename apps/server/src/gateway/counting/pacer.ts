import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { Turns } from '../../http/turns.js';

/** The part of one core's time that counting one organization's large bodies may take. */
const SHARE = { admitted: 1 / 2, refused: 1 / 20 };
/** Debt up to this makes nobody wait. */
const BURST_MS = 100;
const MAX_DEBTORS = 10_000;

/** Parsing a body holds up other calls, so each organization waits off the time that it took. */
export class Pacer {
  private readonly turns = new Turns(1);
  private readonly paidOffAt = new LRUCache<string, number>({ max: MAX_DEBTORS });

  /** The work is charged as if its call were refused. A caller who has left gets nothing. */
  turn<Done extends { readonly tookMs: number }>(
    orgId: string,
    hasLeft: () => boolean,
    work: () => Done | Promise<Done>,
  ): Promise<Done | undefined> {
    return this.turns.take(orgId, async () => {
      await nextTurn();
      while (!hasLeft() && this.debtMs(orgId) > BURST_MS) await sleep(BURST_MS);
      if (hasLeft()) return undefined;
      const done = await work();
      this.charge(orgId, done.tookMs / SHARE.refused);
      return hasLeft() ? undefined : done;
    });
  }

  noteAdmitted(orgId: string, tookMs: number): void {
    if (tookMs > 0) this.charge(orgId, tookMs / SHARE.admitted - tookMs / SHARE.refused);
  }

  charge(orgId: string, ms: number): void {
    this.paidOffAt.set(orgId, performance.now() + this.debtMs(orgId) + ms);
  }

  private debtMs(orgId: string): number {
    return Math.max(0, (this.paidOffAt.get(orgId) ?? 0) - performance.now());
  }
}
