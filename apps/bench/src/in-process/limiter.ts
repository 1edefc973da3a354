import type { Workload } from '../workload.js';

/** A library, called with no transport in between. */
export interface Limiter<Answer = unknown> {
  /** Decides one call, for the tenant at that index. */
  call(tenant: number): Promise<Answer>;
  /** Apart from `call`, so that no side pays for an extra promise. */
  isAdmitted(answer: Answer): boolean;
  /** Says what was wrong with the run, if anything. */
  fault?(): Promise<string | undefined>;
}

/** What an in-process contender's module exports. */
export interface LimiterModule {
  open(redisUrl: string, workload: Workload, tuning?: object): Limiter | Promise<Limiter>;
}
