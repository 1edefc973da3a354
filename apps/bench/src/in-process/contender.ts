import type { Contender, Load } from '../contender.js';
import { startWorker } from '../worker.js';
import type { Question, Setup } from './caller.js';

/** `module` is the URL of a `LimiterModule`, which is opened with `tuning`. */
export function inProcess(name: string, options: Omit<Setup, 'redisUrl' | 'workload'>): Contender {
  return {
    name,
    async start({ redis }, workload) {
      const setup: Setup = { ...options, redisUrl: redis.url, workload };
      const { pid, ask, stop } = await startWorker(import.meta.resolve('./caller.js'), setup);
      return {
        pids: [pid],
        stop,
        async verify() {
          const { fault } = (await ask('fault' satisfies Question)) as { fault?: string };
          if (fault) throw new Error(`The run is void: ${fault}.`);
        },
        load: (seconds) => ask({ seconds } satisfies Question) as Promise<Load>,
        countAdmitted: (calls) => ask({ calls } satisfies Question) as Promise<number>,
      };
    },
  };
}
