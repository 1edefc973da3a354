import pLimit, { type LimitFunction } from 'p-limit';

/** A queue for each holder, kept only while it is in use. Leases bound its length. */
export class Turns {
  private readonly queues = new Map<string, { readonly run: LimitFunction; length: number }>();

  constructor(private readonly atOnce: number) {}

  async take<Result>(holder: string, work: () => Promise<Result>): Promise<Result> {
    const queue = this.queues.get(holder) ?? { run: pLimit(this.atOnce), length: 0 };
    this.queues.set(holder, queue);
    queue.length += 1;
    try {
      return await queue.run(work);
    } finally {
      queue.length -= 1;
      if (queue.length === 0) this.queues.delete(holder);
    }
  }
}
