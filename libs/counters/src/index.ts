export { MINUTE_MS, PEAKS_SPAN_MS } from './batch/format.js';
export { Backlog, Counters, Counting } from './counters.js';
export { Failover, WRITE_BACKS_BEFORE_RETURN } from './failover/failover.js';
export { type Holder, meterKey } from './meter-key.js';
export {
  type Correction,
  type History,
  isUnknown,
  type MeterSpec,
  type PastUse,
  type Reading,
  type Verdict,
} from './meter-spec.js';
export type { Node, RedisAddress, RedisClient } from './redis/connect.js';
export { RedisStore } from './redis/redis-store.js';
export { MemoryStore, newTally } from './stores/memory-store.js';
export type { Store } from './stores/store.js';
