import { Injectable } from '@nestjs/common';
import { Settings } from '../startup/settings.js';
import { type Exchange, whenOver } from './exchange.js';
import { Holdings } from './holdings.js';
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
  private readonly bufferBytes: number;
  private readonly held = new Holdings();

  constructor({ bufferBytes }: Settings) {
    this.bufferBytes = bufferBytes;
  }

  get free(): number {
    return this.bufferBytes - this.held.total;
  }

  /** The lease lasts until the work is done and the answer has left. */
  async during<Result>(
    exchange: Exchange,
    holder: string,
    work: (lease: Lease) => Result | Promise<Result>,
  ): Promise<Result> {
    let leased = 0;
    const take = (bytes: number, share: number): boolean => {
      if (this.held.of(holder) + bytes > share * (this.free - bytes)) return false;
      leased += bytes;
      this.held.add(holder, bytes);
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
        this.held.add(holder, -leased);
      });
    }
  }
}
