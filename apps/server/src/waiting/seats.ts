import { Injectable } from '@nestjs/common';
import type { Account } from '#ledger';
import { BYTES_PER_CALL } from '../http/capacity.js';
import { Holdings } from '../http/holdings.js';
import { Settings } from '../startup/settings.js';

/** Of the buffer. An organization may fill half of that, so its waiters never crowd out its other calls. */
const SHARES = { project: 1 / 16, organization: 1 / 8, all: 1 / 4 };

/** Bounds the waiters in calls and in bytes, weighing each as `Capacity` does. */
@Injectable()
export class Seats {
  taken = 0;
  private readonly byProject = new Holdings();
  private readonly byOrg = new Holdings();

  constructor(private readonly settings: Settings) {}

  /** Returns what gives the seat back, or nothing if there is none. */
  take({ orgId, projectId }: Account, bodyBytes: number): (() => void) | undefined {
    const bytes = BYTES_PER_CALL + bodyBytes;
    const fits = (held: number, share: number): boolean =>
      held + bytes <= share * this.settings.bufferBytes;
    const hasRoom =
      fits(this.byProject.of(projectId), SHARES.project) &&
      fits(this.byOrg.of(orgId), SHARES.organization) &&
      fits(this.byOrg.total, SHARES.all);
    if (!hasRoom) return undefined;
    const add = (seats: number): void => {
      this.taken += seats;
      this.byProject.add(projectId, seats * bytes);
      this.byOrg.add(orgId, seats * bytes);
    };
    add(1);
    return () => {
      add(-1);
    };
  }
}
