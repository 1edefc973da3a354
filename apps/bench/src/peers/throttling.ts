// First: Node 20 cannot `require` an ES module whose import is still under way.
import '@nestjs/core';
import { ThrottlerStorageRedisService } from '@nest-lab/throttler-storage-redis';
import { UseGuards } from '@nestjs/common';
import {
  seconds,
  type ThrottlerGetTrackerFunction,
  ThrottlerGuard,
  ThrottlerModule,
} from '@nestjs/throttler';
import type { ServerSetup } from '../http/worker-server.js';
import type { Limiting } from '../nest/app.js';
import { WINDOW_SECONDS } from '../workload.js';

export interface Tuning {
  /** Auto-pipelining is the faster under load, and delays a lone call. A second connection adds nothing. */
  readonly pipelined: boolean;
}

/** One request limit for each key that `getTracker` finds. */
export function throttling(
  { redisUrl, workload, tuning }: ServerSetup & { tuning: Tuning },
  getTracker: ThrottlerGetTrackerFunction,
): Limiting {
  return {
    source: import.meta.resolve('@nestjs/throttler'),
    module: ThrottlerModule.forRoot({
      throttlers: [{ limit: workload.limits.projectRpm, ttl: seconds(WINDOW_SECONDS) }],
      storage: new ThrottlerStorageRedisService(redisUrl, {
        enableAutoPipelining: tuning.pipelined,
      }),
      getTracker,
      // By default it would hash the key on every call.
      generateKey: (_context, tracker) => tracker,
    }),
    decorator: UseGuards(ThrottlerGuard),
  };
}
