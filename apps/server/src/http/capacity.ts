import { Injectable } from '@nestjs/common';
import { Settings } from '../startup/settings.js';
import { type Exchange, whenOver } from './exchange.js';
import { Shed, type ShedReason } from './problem.js';

/** Stands for a call's sockets, parsers and promises, so that one budget bounds calls and bytes. */
export const BYTES_PER_CALL = 64 * 1024;
/** An answer has been paid for, so it may go on when new calls are already shed. */
const ANSWER_SHARE = 3;

/** One call's part of the capacity. Each method says whether there was room. */
export interface Lease {
  takeForRequest(bytes: number): boolean;
  takeForAnswer(bytes: number): boolean;
}

export function noRoom(reason: ShedReason = 'memory'): Shed {
  return new Shed(
    reason,
    'Too many calls or bytes are in flight, of yours or in all. Try again shortly.',
  );
}

/**
 * The memory that calls in flight may hold. Nobody's requests may hold more than stays free, so
 * one organization gets half, each of two a third, and there is room left for a quiet one.
 */
@Injectable()
export class Capacity {
  private freeBytes: number;
  private readonly heldBy = new Map<string, number>();

  constructor({ bufferBytes }: Settings) {
    this.freeBytes = bufferBytes;
  }

  get free(): number {
    return this.freeBytes;
  }

  /** The lease lasts until the work is done and the answer has left. */
  async during<Result>(
    exchange: Exchange,
    holder: string,
    work: (lease: Lease) => Promise<Result>,
  ): Promise<Result> {
    let leased = 0;
    const take = (bytes: number, share: number): boolean => {
      if ((this.heldBy.get(holder) ?? 0) + bytes > share * (this.freeBytes - bytes)) return false;
      leased += bytes;
      this.add(holder, bytes);
      return true;
    };
    if (!take(BYTES_PER_CALL, 1)) throw noRoom();
    try {
      return await work({
        takeForRequest: (bytes) => take(bytes, 1),
        takeForAnswer: (bytes) => take(bytes, ANSWER_SHARE),
      });
    } finally {
      whenOver(exchange, () => {
        this.add(holder, -leased);
      });
    }
  }

  private add(holder: string, bytes: number): void {
    const held = (this.heldBy.get(holder) ?? 0) + bytes;
    if (held === 0) this.heldBy.delete(holder);
    else this.heldBy.set(holder, held);
    this.freeBytes -= bytes;
  }
}
