import { Injectable } from '@nestjs/common';
import type { Account } from '#ledger';
import { BYTES_PER_CALL } from '../http/capacity.js';
import { Settings } from '../startup/settings.js';

/** Of the buffer. An organization may fill half of that, so its waiters never crowd out its other calls. */
const SHARES = { project: 1 / 16, organization: 1 / 8, all: 1 / 4 };

/** Bounds the waiters in calls and in bytes, weighing each as `Capacity` does. */
@Injectable()
export class Seats {
  taken = 0;
  private readonly heldBy = new Map<string, number>();

  constructor(private readonly settings: Settings) {}

  /** Returns what gives the seat back, or nothing if there is none. */
  take({ orgId, projectId }: Account, bodyBytes: number): (() => void) | undefined {
    const bytes = BYTES_PER_CALL + bodyBytes;
    const bounds = [
      [`project ${projectId}`, SHARES.project],
      [`organization ${orgId}`, SHARES.organization],
      ['all', SHARES.all],
    ] as const;
    const held = (holder: string): number => this.heldBy.get(holder) ?? 0;
    if (bounds.some(([holder, share]) => held(holder) + bytes > share * this.settings.bufferBytes))
      return undefined;
    const add = (seats: number): void => {
      this.taken += seats;
      for (const [holder] of bounds) {
        const total = held(holder) + seats * bytes;
        if (total === 0) this.heldBy.delete(holder);
        else this.heldBy.set(holder, total);
      }
    };
    add(1);
    return () => {
      add(-1);
    };
  }
}
