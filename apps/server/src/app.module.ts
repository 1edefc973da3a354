import { type DynamicModule, Module } from '@nestjs/common';
import { Counting } from '#counters';
import { ChangeLog, Database } from '#database';
import { Folds, Settles } from '#ledger';
import type { Sandbox } from '#sandbox';
import { Authenticator } from './access/authenticator.js';
import { Activity } from './activity/activity.js';
import { LastUses } from './activity/last-uses.js';
import { AdminModule } from './admin.module.js';
import { Bookkeeper } from './billing/bookkeeper.js';
import { Changes } from './directory/changes.js';
import { Directory } from './directory/directory.js';
import { GatewayModule } from './gateway/gateway.module.js';
import { SANDBOX } from './gateway/upstreams.js';
import { CallPlane } from './http/call-plane.js';
import { Capacity } from './http/capacity.js';
import { Gauges } from './metrics/gauges.js';
import { Metrics } from './metrics/metrics.js';
import { DayWindows } from './quota/day-windows.js';
import { QuotaModule } from './quota/quota.module.js';
import { RedisWatch } from './replicas/redis-watch.js';
import { ShadowCounts } from './shadow/shadow-counts.js';
import { Shadows } from './shadow/shadows.js';
import { Counted } from './startup/counted.js';
import { Clock, Log } from './startup/runtime.js';
import { Settings } from './startup/settings.js';
import { WebhookSender } from './webhooks/webhook-sender.js';

/** What is opened before the application, and closed after it. */
export interface Runtime {
  readonly settings: Settings;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly clock: Clock;
  readonly database: Database;
  readonly counted: Counted;
  readonly sandbox: Sandbox | undefined;
  readonly plane: CallPlane;
}

@Module({
  imports: [AdminModule, QuotaModule, GatewayModule],
  providers: [Bookkeeper, Gauges, WebhookSender],
})
export class AppModule {
  static over({
    settings,
    log,
    metrics,
    clock,
    database,
    counted,
    sandbox,
    plane,
  }: Runtime): DynamicModule {
    const changeLog = new ChangeLog(database, {
      now: clock.now,
      webhooks: settings.webhook !== undefined,
    });
    const redis = counted.shared?.redis;
    const providers = [
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
      { provide: Metrics, useValue: metrics },
      { provide: Clock, useValue: clock },
      { provide: Database, useValue: database },
      { provide: ChangeLog, useValue: changeLog },
      {
        provide: Settles,
        useValue: new Settles(
          database,
          redis && { redis, maxEntries: settings.maxSpilled },
          metrics.settleBatches.observe,
        ),
      },
      { provide: Folds, useValue: new Folds(database, changeLog, clock.now) },
      { provide: Counted, useValue: counted },
      { provide: Counting, useValue: counted.counters },
      { provide: SANDBOX, useValue: sandbox ?? null },
      { provide: CallPlane, useValue: plane },
      Directory,
      Changes,
      Authenticator,
      Capacity,
      RedisWatch,
      DayWindows,
      ShadowCounts,
      Shadows,
      Activity,
      LastUses,
    ];
    return { module: AppModule, global: true, providers, exports: providers };
  }
}
