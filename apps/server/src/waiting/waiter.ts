import { type Estimate, refusal, type Refusal } from '#policy';
import type { Call } from '../http/call-plane.js';
import type { Grant } from '../quota/grant.js';
import type { Admission } from '../quota/quota.service.js';

export type Outcome = Admission | Refusal;

/** A call that may wait, or that has come behind others that do. */
export interface Applicant {
  readonly call: Call;
  readonly grant: Grant;
  readonly estimate: Estimate;
  readonly maxWaitMs: number;
  /** What it holds of a body. */
  readonly bytes: number;
  /** Its grant as it is by now, since a key or a limit may change during a wait. */
  readonly regrant: () => Promise<Grant | Refusal>;
}

export interface Waiter extends Applicant {
  readonly deadline: number;
  readonly resolve: (outcome: Outcome | Promise<Outcome>) => void;
  readonly reject: (error: unknown) => void;
}

/** Nobody is there to read it, and it is never recorded. */
export const CALLER_LEFT = refusal('rate_limit_exceeded', 'The caller left while it waited.');
