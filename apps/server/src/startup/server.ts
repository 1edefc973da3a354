import 'reflect-metadata';
import type { Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { startSandbox } from '#sandbox';
import { AppModule } from '../app.module.js';
import { serveConsole } from '../console/pages.js';
import { type FirstSecrets, FirstStart } from '../first-start/first-start.js';
import { Readiness } from '../health/readiness.js';
import { serveOpenApi } from '../http/openapi.js';
import { createAdapter } from '../http/admin-plane.js';
import { CallPlane } from '../http/call-plane.js';
import { ThrottledLog } from '../logs/throttled-log.js';
import { Metrics } from '../metrics/metrics.js';
import { RequestWatch } from '../metrics/request-watch.js';
import { Waiting } from '../waiting/waiting.js';
import { countInProcess, countInRedis } from './counted.js';
import { openDatabase } from './open-database.js';
import { type Clock, SYSTEM_CLOCK } from './runtime.js';
import { blame } from './setting-error.js';
import type { Settings } from './settings.js';

export interface ServerOptions {
  readonly sandbox?: boolean;
  readonly clock?: Clock;
}

export interface Server {
  readonly url: string;
  readonly secrets: FirstSecrets;
  /** Any of its services. */
  readonly get: <Service>(type: Type<Service>) => Service;
  /** Finishes the calls in flight and stores their usage. */
  close(): Promise<void>;
}

export async function startServer(
  settings: Settings,
  options: ServerOptions = {},
): Promise<Server> {
  const log = new ThrottledLog(settings.logLevel);
  const metrics = new Metrics();
  const closers: (() => unknown)[] = [
    () => {
      log.flush();
    },
  ];
  const close = async (): Promise<void> => {
    for (const closer of closers.splice(0).reverse()) await closer();
  };

  try {
    const clock = options.clock ?? SYSTEM_CLOCK;
    const database = await openDatabase(settings, log);
    closers.push(() => database.close());
    const counted = settings.redis
      ? await countInRedis(settings.redis, settings, log, metrics, options.clock)
      : await countInProcess(database, log, metrics, clock);
    closers.push(() => counted.close());
    const sandbox = options.sandbox ? await startSandbox() : undefined;
    closers.push(() => sandbox?.close());

    const watch = new RequestWatch(metrics, log);
    const plane = new CallPlane(log, watch);
    const app = await NestFactory.create<NestFastifyApplication>(
      AppModule.over({ settings, log, metrics, clock, database, counted, sandbox, plane }),
      createAdapter(log, watch),
      { logger: false, bodyParser: false, abortOnError: false },
    );
    closers.push(
      () => app.close(),
      () => plane.drain(),
      () => {
        app.get(Waiting).close();
      },
      () => (app.get(Readiness).isStopping = true),
    );
    serveOpenApi(app);
    const admin = app.getHttpAdapter().getInstance();
    await serveConsole(admin);
    await app.init();
    await admin.ready();
    const url = await blame('HOST or PORT', () =>
      plane.listen(settings.host, settings.port, (request, response) => {
        admin.routing(request, response);
      }),
    );
    // Only now, so that a start that fails makes no secret that nobody gets to see.
    const secrets = await app.get(FirstStart).run();
    return { url, secrets, get: (type) => app.get(type), close };
  } catch (error) {
    await close();
    throw error;
  }
}
