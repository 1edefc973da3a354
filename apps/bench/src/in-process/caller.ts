// The process in which a limiter is called.
import { beWorker } from '../worker.js';
import type { Workload } from '../workload.js';
import { keepBusy } from './keep-busy.js';
import type { LimiterModule } from './limiter.js';

export interface Setup {
  readonly module: string;
  readonly tuning?: object;
  readonly inFlight: number;
  readonly redisUrl: string;
  readonly workload: Workload;
}

export type Question = { readonly seconds: number } | { readonly calls: number } | 'fault';

await beWorker(async ({ module, tuning, inFlight, redisUrl, workload }: Setup) => {
  const limiter = await ((await import(module)) as LimiterModule).open(redisUrl, workload, tuning);
  return {
    async answer(question: Question) {
      if (question === 'fault') return { fault: await limiter.fault?.() };
      if ('seconds' in question) {
        return keepBusy(limiter, { ...question, inFlight, tenants: workload.tenants.length });
      }
      const calls = Array.from({ length: question.calls }, () => limiter.call(0));
      return (await Promise.all(calls)).filter((answer) => limiter.isAdmitted(answer)).length;
    },
  };
});
