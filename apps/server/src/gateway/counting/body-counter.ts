import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { unescape } from 'node:querystring';
import { serialize } from 'node:v8';
import { Injectable } from '@nestjs/common';
import { Piscina } from 'piscina';
import type { Route } from '#dialects';
import type { Catalogue } from '#policy';
import { Directory } from '../../directory/directory.js';
import { SMALL_BODY_BYTES } from '../../http/body.js';
import type { Call } from '../../http/call-plane.js';
import { hasLeft } from '../../http/exchange.js';
import { GATEWAY_ROUTES } from '../model-routes.js';
import { type Count, count, timedCount, type Uncounted } from './count.js';
import { Pacer, type Payer } from './pacer.js';
import { asBuffer, type Task } from './thread.js';

/** About a millisecond's parsing. */
const MOST_BYTES_ON_THE_LOOP = 256 * 1024;
/** Each may hold several times the largest body while it parses. */
const MAX_THREADS = 2;
const THREAD_IDLE_MS = 60_000;

export interface PacedCount extends Pick<Count, 'result'> {
  /** To be called unless the call is admitted. A small body has none, since it is not paced. */
  readonly noteRefused?: () => void;
}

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

  /** Apart, so that a body of a few texts never waits for one with an image. */
  private readonly pacers = { loop: new Pacer(), threads: new Pacer() };
  private readonly serialized = new WeakMap<Catalogue, Buffer>();

  constructor(private readonly directory: Directory) {}

  /**
   * Resolves with nothing if the caller of a large body has left by then. `bytes` may be handed to
   * a thread, which leaves them empty.
   */
  count(
    call: Call,
    route: Route,
    payer: Payer,
    bytes: Buffer,
  ): PacedCount | Promise<PacedCount | undefined> {
    const request = { bytes, modelInPath: call.parameter && unescape(call.parameter) };
    return bytes.length <= SMALL_BODY_BYTES
      ? { result: count(route, request, this.directory.catalogue) }
      : this.countInTurn(call, route, payer, request);
  }

  close(): Promise<void> {
    return this.threads.destroy();
  }

  private async countInTurn(
    call: Call,
    route: Route,
    payer: Payer,
    request: Uncounted,
  ): Promise<PacedCount | undefined> {
    const onTheLoop = request.bytes.length <= MOST_BYTES_ON_THE_LOOP;
    const pacer = this.pacers[onTheLoop ? 'loop' : 'threads'];
    const counted = await pacer.turn(
      payer,
      () => hasLeft(call),
      () =>
        onTheLoop
          ? timedCount(route, request, this.directory.catalogue)
          : this.countOnAThread(route, request),
    );
    if (!counted) return undefined;
    const { result, tookMs } = counted;
    const noteRefused = (): void => {
      pacer.noteRefused(payer, tookMs);
    };
    if (!hasLeft(call)) return { result, noteRefused };
    noteRefused();
    return undefined;
  }

  private async countOnAThread(route: Route, request: Uncounted): Promise<Count> {
    const { catalogue } = this.directory;
    const models = this.serialized.get(catalogue) ?? serialize(catalogue.models);
    this.serialized.set(catalogue, models);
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
