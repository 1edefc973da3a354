import type { Account } from '#ledger';
import type { Cost, MeterPlan } from '#policy';

/** What all of a key's reservations for one model have in common. */
export interface Subject {
  readonly account: Account;
  readonly meters: readonly Pick<MeterPlan, 'level' | 'spanMs' | 'tag' | 'charge'>[];
}

/** All that a settle needs, so that admission has nothing to store. */
export interface Reservation extends Cost {
  readonly id: string;
  readonly admittedAt: number;
  readonly subject: Subject;
  /** For each meter, where it was charged. */
  readonly slots: readonly number[];
  /** What shadow meters were charged in place of `tokens`. */
  readonly shadowTokens?: number;
}
