import { createHash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { BadRequest, isSuccess, usageInReply } from '#dialects';
import { NO_USAGE } from '#policy';
import { readFailure } from '#sdk/failure';
import type { UpstreamReply } from '../gateway/upstream-call.js';
import { REQUEST_ID } from '../http/answer.js';
import { readBody } from '../http/body.js';
import type { Exchange } from '../http/exchange.js';
import { Problem, PROBLEM_STATUS } from '../http/problem.js';
import { randomId } from '../http/random-id.js';
import type { Answerer } from './answerer.js';
import { countCall, type CountedCall } from './counted-call.js';
import { endToEnd } from './end-to-end.js';
import type { Attempt, Manners } from './manners.js';
import type { Provider } from './providers.js';
import type { Script, Turn } from './script.js';
import { cutShort, UNCOUNTED } from './stream-readers.js';

const BODY_LIMIT = 64 * 2 ** 20;
/** Identical calls that were sent together arrive within this, and so before any of them is refused. */
const REFUSAL_DELAY_MS = 50;
const JSON_TYPE = { 'content-type': 'application/json' };

interface Cast {
  readonly provider: Provider;
  readonly script: Script;
  readonly manners: Manners;
  readonly sandbox: Answerer;
  readonly upstream: Answerer | undefined;
  readonly now: () => number;
}

interface Call extends Exchange {
  readonly id: string;
  /** Below the base URL, with its query. */
  readonly path: string;
  readonly bytes: Buffer;
}

/** Plays the script to each call, and tells `manners` what the client was told. */
export class Stage {
  constructor(private readonly cast: Cast) {}

  async serve(exchange: Exchange): Promise<void> {
    const id = randomId();
    try {
      await this.play(exchange, id);
    } catch (error) {
      const { response } = exchange;
      let status = error instanceof BadRequest ? 400 : 500;
      if (error instanceof Problem) status = PROBLEM_STATUS[error.code];
      if (response.headersSent) response.destroy();
      else
        response
          .writeHead(status, JSON_TYPE)
          .end(this.errorBody(status, (error as Error).message, id));
    }
  }

  private async play(exchange: Exchange, id: string): Promise<void> {
    const {
      provider: { prefix, dialect },
      script,
      manners,
      upstream,
      now,
    } = this.cast;
    const at = now();
    const { url = '', headers } = exchange.request;
    if (!url.startsWith(`${prefix}/`))
      throw new Problem('not_found', `The base URL must end in ${prefix}.`);
    const call = {
      ...exchange,
      id,
      path: url.slice(prefix.length),
      bytes: await readBody(exchange, BODY_LIMIT),
    };
    const counted = this.count(call);
    if (!counted) {
      if (!upstream) throw new Problem('not_found', 'The sandbox has no such route.');
      const { outcome, relay } = await upstream.pass(call, call.path, call.bytes, UNCOUNTED);
      if ('failure' in outcome) throw noAnswer(outcome.reason);
      if (relay) relay.end(undefined);
      else send(call, outcome);
      return;
    }

    const fingerprint = createHash('sha256')
      .update(`${url}\n${dialect.keyOf(headers)}\n`)
      .update(call.bytes)
      .digest('base64');
    const attempt = manners.arrived({ at, fingerprint, path: counted.route.path });
    const turn = await script(counted, id);
    if (turn.play !== 'refuse') return this.answer(call, counted, attempt, turn);
    await delay(REFUSAL_DELAY_MS);
    const { status, headers: own, body } = turn.answer;
    this.reply(call, attempt, {
      status,
      headers: { ...JSON_TYPE, [REQUEST_ID]: id, ...own },
      body: Buffer.from(body),
    });
  }

  private count({ request, path, bytes }: Call): CountedCall | undefined {
    if (request.method !== 'POST') return undefined;
    try {
      return countCall(this.cast.provider.routes, path, bytes);
    } catch (error) {
      // A real upstream is the judge of what it takes.
      if (error instanceof BadRequest && this.cast.upstream) return undefined;
      throw error;
    }
  }

  private async answer(
    call: Call,
    { route, body, estimate }: CountedCall,
    attempt: Attempt,
    turn: Exclude<Turn, { play: 'refuse' }>,
  ): Promise<void> {
    const { sandbox, upstream = sandbox, manners } = this.cast;
    const amendments =
      turn.play !== 'break the stream' && turn.settle ? route.amend?.(body.fields) : undefined;
    const reader = route.readStream?.(estimate, !!amendments) ?? UNCOUNTED;
    if (turn.play === 'break the stream') {
      // From the sandbox, since nobody should pay for an answer that is thrown away.
      const { relay } = await sandbox.pass(call, call.path, call.bytes, cutShort(reader));
      if (!relay) throw noAnswer('no stream');
      manners.streamBroke();
      relay.end(turn.errorBody);
      return;
    }

    const bytes = amendments ? body.with(amendments) : call.bytes;
    const { outcome, relay } = await upstream.pass(call, call.path, bytes, reader);
    if (relay) {
      await turn.settle?.(reader.usage());
      relay.end(
        relay.isWhole
          ? undefined
          : this.errorBody(502, "The upstream's stream was cut short.", call.id),
      );
    } else if ('failure' in outcome) {
      await turn.settle?.(NO_USAGE);
      throw noAnswer(outcome.reason);
    } else {
      await turn.settle?.(
        isSuccess(outcome.status) ? (usageInReply(outcome.body) ?? estimate) : NO_USAGE,
      );
      this.reply(call, attempt, outcome);
    }
  }

  /** The client is held to what it was told, by whomever, and so to nothing if it has left. */
  private reply(call: Call, attempt: Attempt, reply: UpstreamReply): void {
    if (call.response.destroyed) return;
    const { status, body } = reply;
    if (status >= 400) {
      const headers = Object.entries(reply.headers).map(([name, value]) => [name, String(value)]);
      const failure = readFailure(new Response(null, { status, headers }), body.toString());
      this.cast.manners.failed(attempt, status, failure, this.cast.now());
    }
    send(call, reply);
  }

  private errorBody(status: number, message: string, requestId: string): string {
    return this.cast.provider.dialect.errorBody({ status, message, requestId });
  }
}

function send({ response }: Exchange, { status, headers, body }: UpstreamReply): void {
  response.writeHead(status, endToEnd(headers)).end(body);
}

function noAnswer(reason: string): Problem {
  return new Problem('upstream_failed', `The upstream gave no answer: ${reason}.`);
}
