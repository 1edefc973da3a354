import { setTimeout as pause } from 'node:timers/promises';
import type { Log } from './runtime.js';

type Task = () => Promise<unknown>;

/** One service's background work, which stops together. */
export class Chores {
  private readonly stopping = new AbortController();
  private readonly loops: Promise<void>[] = [];

  constructor(private readonly log: Log) {}

  /** Runs `task` again and again with a pause between. A spell of failures is logged once. */
  repeat(name: string, pauseMs: number, task: Task): void {
    this.loops.push(this.loop(name, pauseMs, task));
  }

  /** Resolves once the runs that are under way have ended. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.loops);
  }

  private async loop(name: string, pauseMs: number, task: Task): Promise<void> {
    let failing = false;
    while (await pause(pauseMs, true, { signal: this.stopping.signal }).catch(() => false)) {
      try {
        await task();
        if (failing) this.log.info(`${name} works again`);
        failing = false;
      } catch (error) {
        if (!failing) this.log.error({ err: error }, `${name} failed`);
        failing = true;
      }
    }
  }
}
