import { type DynamicModule, Module } from '@nestjs/common';
import { Counters, type Store } from '#counters';
import { ChangeLog, Database } from '#database';
import { Folder, Settles } from '#ledger';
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
import { Metrics } from './metrics/metrics.js';
import { QuotaModule } from './quota/quota.module.js';
import { Clock, CounterStore, Log } from './startup/runtime.js';
import { Settings } from './startup/settings.js';
import { WebhookSender } from './webhooks/webhook-sender.js';

/** What is opened before the application, and closed after it. */
export interface Runtime {
  readonly settings: Settings;
  readonly log: Log;
  readonly clock: Clock;
  readonly database: Database;
  readonly store: Store;
  readonly sandbox: Sandbox | undefined;
  readonly plane: CallPlane;
}

@Module({
  imports: [AdminModule, QuotaModule, GatewayModule],
  providers: [Bookkeeper, WebhookSender],
})
export class AppModule {
  static over({ settings, log, clock, database, store, sandbox, plane }: Runtime): DynamicModule {
    const changeLog = new ChangeLog(database, {
      now: clock.now,
      webhooks: settings.webhook !== undefined,
    });
    const providers = [
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
      { provide: Clock, useValue: clock },
      { provide: Database, useValue: database },
      { provide: ChangeLog, useValue: changeLog },
      { provide: Settles, useValue: new Settles(database) },
      { provide: Folder, useValue: new Folder(database, changeLog, clock.now) },
      { provide: CounterStore, useValue: store },
      { provide: Counters, useValue: new Counters(store) },
      { provide: SANDBOX, useValue: sandbox ?? null },
      { provide: CallPlane, useValue: plane },
      Directory,
      Changes,
      Authenticator,
      Capacity,
      Metrics,
      Activity,
      LastUses,
    ];
    return { module: AppModule, global: true, providers, exports: providers };
  }
}
