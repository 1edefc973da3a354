import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { unescape } from 'node:querystring';
import { Injectable } from '@nestjs/common';
import { Piscina } from 'piscina';
import type { Route } from '#dialects';
import { Directory } from '../../directory/directory.js';
import { SMALL_BODY_BYTES } from '../../http/body.js';
import type { Call } from '../../http/call-plane.js';
import { hasLeft } from '../../http/exchange.js';
import { GATEWAY_ROUTES } from '../model-routes.js';
import { type Count, count, timedCount, type Uncounted } from './count.js';
import { Pacer } from './pacer.js';
import { asBuffer, type Task } from './thread.js';

/** About a millisecond's parsing. */
const MOST_BYTES_ON_THE_LOOP = 256 * 1024;
/** Each may hold several times the largest body while it parses. */
const MAX_THREADS = 2;
const THREAD_IDLE_MS = 60_000;

/** Counts request bodies so that a large one holds up no other call. */
@Injectable()
export class BodyCounter {
  private readonly threads = new Piscina<Task, Count>({
    filename: createRequire(import.meta.url).resolve(
      '#package/dist/apps/server/src/gateway/counting/thread.js',
    ),
    execArgv: [],
    minThreads: 0,
    maxThreads: Math.min(MAX_THREADS, availableParallelism()),
    idleTimeout: THREAD_IDLE_MS,
    // By default a task that finds no free thread goes to the back again, and may never get one.
    stricterFIFO: true,
    recordTiming: false,
  });

  constructor(
    private readonly directory: Directory,
    private readonly pacer: Pacer,
  ) {}

  /**
   * Resolves with nothing if the caller of a large body has left by then. `bytes` may be handed to
   * a thread, which leaves them empty.
   */
  count(
    call: Call,
    route: Route,
    orgId: string,
    bytes: Buffer,
  ): Count | Promise<Count | undefined> {
    const request = { bytes, modelInPath: call.parameter && unescape(call.parameter) };
    if (bytes.length <= SMALL_BODY_BYTES)
      return { result: count(route, request, this.directory.catalogue), tookMs: 0 };
    return this.pacer.turn(
      orgId,
      () => hasLeft(call),
      () =>
        bytes.length > MOST_BYTES_ON_THE_LOOP
          ? this.countOnAThread(route, request)
          : timedCount(route, request, this.directory.catalogue),
    );
  }

  close(): Promise<void> {
    return this.threads.destroy();
  }

  private async countOnAThread(route: Route, request: Uncounted): Promise<Count> {
    const { models } = this.directory.catalogue;
    const { result, tookMs } = await this.threads.run(
      { ...request, route: GATEWAY_ROUTES.indexOf(route), models },
      { transferList: [request.bytes.buffer as ArrayBuffer] },
    );
    return {
      result: 'body' in result ? { ...result, body: asBuffer(result.body) } : result,
      tookMs,
    };
  }
}
