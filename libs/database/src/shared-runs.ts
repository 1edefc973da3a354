import { SerialBatcher } from './serial-batcher.js';

/** Runs `task` one at a time. Callers share the next run, which always starts after they asked. */
export function sharedRuns<Result>(task: () => Promise<Result>): () => Promise<Result> {
  const batcher = new SerialBatcher<null, Result>(Infinity, async (asks) => {
    const result = await task();
    return asks.map(() => result);
  });
  return () => batcher.add(null);
}
