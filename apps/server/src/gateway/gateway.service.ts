import { unescape } from 'node:querystring';
import { Injectable } from '@nestjs/common';
import {
  type CallEstimate,
  estimateCall,
  isSuccess,
  modelOf,
  RequestBody,
  type Route,
  usageInReply,
} from '#dialects';
import { NO_USAGE, type Refusal, type Usage } from '#policy';
import type { KeyRecord } from '../directory/key-record.js';
import type { Answer } from '../http/answer.js';
import { SMALL_BODY_BYTES } from '../http/body.js';
import type { Call } from '../http/call-plane.js';
import { type Lease, noRoom } from '../http/capacity.js';
import { Problem } from '../http/problem.js';
import { toProblem } from '../http/problem-answer.js';
import type { Grant } from '../quota/grant.js';
import { type Admission, QuotaService } from '../quota/quota.service.js';
import { Clock, Log } from '../startup/runtime.js';
import { upstreamVariable } from '../startup/settings.js';
import { Waiting } from '../waiting/waiting.js';
import { dialectProblem } from './dialect-problem.js';
import {
  type Forwarded,
  Forwarder,
  isForTheCaller,
  type Outgoing,
  passedHeaders,
} from './forwarder.js';
import { LOOP_SHARE, Pacer } from './pacer.js';
import type { Outcome } from './upstream-call.js';
import { type Upstream, Upstreams } from './upstreams.js';

interface Received {
  readonly bytes: Buffer;
  readonly lease: Lease;
  readonly maxWaitMs: number;
  readonly keyAfterWait: () => Promise<KeyRecord | Refusal>;
}

interface Counted extends Outgoing {
  readonly grant: Grant;
  readonly estimate: CallEstimate;
}

@Injectable()
export class GatewayService {
  private readonly inFlight = new Set<Promise<unknown>>();

  constructor(
    private readonly quota: QuotaService,
    private readonly waiting: Waiting,
    private readonly upstreams: Upstreams,
    private readonly forwarder: Forwarder,
    private readonly pacer: Pacer,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Resolves only after the call's usage is committed; with nothing if it was answered as a stream. */
  async serve(
    call: Call,
    route: Route,
    key: KeyRecord,
    received: Received,
  ): Promise<Answer | Refusal | undefined> {
    const answer = this.decide(call, route, key, received).then<Answer | Refusal | undefined>(
      (decided) => ('allowed' in decided ? decided : this.forward(call, ...decided)),
    );
    this.inFlight.add(answer);
    try {
      return await answer;
    } finally {
      this.inFlight.delete(answer);
    }
  }

  /** A call whose caller has left holds no connection open, yet has still to be billed. */
  async drain(): Promise<void> {
    await Promise.allSettled(this.inFlight);
    await this.upstreams.close();
  }

  /** Counts and admits. A large body is charged as if it were refused, until it is admitted. */
  private async decide(
    call: Call,
    route: Route,
    key: KeyRecord,
    received: Received,
  ): Promise<[Counted, Admission] | Refusal> {
    const start = performance.now();
    let counted: Counted | Refusal;
    let tookMs = 0;
    try {
      counted = this.count(call, route, key, received);
    } finally {
      if (received.bytes.length > SMALL_BODY_BYTES) {
        tookMs = performance.now() - start;
        this.pacer.charge(key.orgId, tookMs / LOOP_SHARE.refused);
      }
    }
    if ('allowed' in counted) return counted;
    const decision = await this.admitOrWait(call, counted, received);
    if (!decision.allowed) return decision;
    if (tookMs > 0)
      this.pacer.charge(key.orgId, tookMs / LOOP_SHARE.admitted - tookMs / LOOP_SHARE.refused);
    return [counted, decision];
  }

  private admitOrWait(
    call: Call,
    { grant, estimate, body }: Counted,
    { bytes, maxWaitMs, keyAfterWait }: Received,
  ): Promise<Admission | Refusal> {
    if (!this.waiting.concerns(grant, maxWaitMs)) return this.quota.admit(grant, estimate, call.id);
    return this.waiting.admit({
      call,
      grant,
      estimate,
      maxWaitMs,
      bytes: bytes.length + (body === bytes ? 0 : body.length),
      regrant: async () => {
        const key = await keyAfterWait();
        return 'allowed' in key ? key : this.quota.grant(key, grant.model.model, call.id);
      },
    });
  }

  /** Apart from the rest, so that the parsed body is not held for as long as a stream lasts. */
  private count(
    { id, parameter }: Call,
    route: Route,
    key: KeyRecord,
    { bytes, lease }: Received,
  ): Counted | Refusal {
    const request = new RequestBody(bytes, route.counted);
    const { fields } = request;
    const grant = this.quota.grant(
      key,
      parameter === undefined ? modelOf(fields) : unescape(parameter),
      id,
    );
    if ('allowed' in grant) return grant;
    const estimate = estimateCall(route, fields, grant.model);
    const model = grant.model.upstreamModel ?? grant.model.model;
    const body = request.with({ ...route.amend?.(fields), ...('model' in fields && { model }) });
    if (body !== bytes && !lease.takeForAnswer(body.length)) throw noRoom();
    return {
      route,
      lease,
      grant,
      estimate,
      model,
      upstream: this.upstreams.serving(grant.model.upstream, key.scope),
      body,
      reader: route.readStream?.(fields, estimate),
    };
  }

  private async forward(
    call: Call,
    counted: Counted,
    decision: Admission,
  ): Promise<Answer | undefined> {
    const { route, grant, upstream } = counted;
    const { dialect } = route;
    const headers = dialect.limitHeaders(decision.limits, this.clock.now());
    const forwarded = await this.forwarder.forward(call, counted, headers);
    const { outcome, relay } = forwarded;
    if (outcome.status === 429) this.quota.noteUpstreamRefusal(grant, call.id);

    let problem = this.problemOf(call, upstream, outcome);
    if (relay && !relay.isWhole)
      problem ??= new Problem('upstream_failed', 'The upstream did not answer to the end.');
    const usage = usageOf(forwarded, counted);
    try {
      await this.quota.settle(decision.reservation, usage);
    } catch (error) {
      // The only record of this usage. New calls are turned away while none can be stored.
      this.log.unthrottled.error(
        { requestId: call.id, ...grant.account, usage },
        'Usage may not have been stored',
      );
      problem = toProblem(error, call.id, this.log);
    }

    call.problem = problem;
    const failed = problem && dialectProblem(dialect, problem, call.id, headers);
    relay?.end(failed?.body);
    if (relay) return undefined;
    if (failed || 'failure' in outcome) return failed;
    return {
      status: outcome.status,
      headers: { ...headers, ...passedHeaders(outcome.status, outcome.headers) },
      body: outcome.body,
    };
  }

  private problemOf(
    { id }: Call,
    { name, scope }: Upstream,
    outcome: Outcome,
  ): Problem | undefined {
    if (!('failure' in outcome) && isForTheCaller(outcome.status)) return undefined;
    if ('failure' in outcome && outcome.failure === 'shed') return noRoom();
    const reason = 'failure' in outcome ? outcome.reason : `status ${outcome.status}`;
    if (!('failure' in outcome) || outcome.failure !== 'abandoned') {
      this.log.warn({ requestId: id, upstream: name, scope, reason }, 'An upstream call failed');
    }
    if ('failure' in outcome) {
      const code = outcome.failure === 'timeout' ? 'upstream_timeout' : 'upstream_failed';
      return new Problem(code, `The upstream did not answer: ${reason}.`);
    }
    const variable = upstreamVariable(name, scope, outcome.status < 400 ? 'URL' : 'KEY');
    return new Problem(
      'upstream_failed',
      `The upstream answered ${outcome.status}. The operator should check ${variable}.`,
    );
  }
}

/** A success is billed, at the estimate if it never got to report its usage. A failure is not. */
function usageOf({ outcome, relay, sent }: Forwarded, { estimate, route }: Counted): Usage {
  if (relay) return relay.reader.usage();
  if (!('failure' in outcome))
    return isSuccess(outcome.status) ? (usageInReply(outcome.body) ?? estimate) : NO_USAGE;
  // The upstream served it and we cut it. Its output reached nobody, and may be far below the maximum.
  if (outcome.failure === 'shed' || outcome.failure === 'oversized')
    return isSuccess(outcome.status) ? { ...estimate, outputTokens: 0 } : NO_USAGE;
  // A chat model is silent while it writes, having read the input long before.
  const atWork =
    isSuccess(outcome.status) || (outcome.status === undefined && sent && route.kind === 'chat');
  return outcome.failure === 'abandoned' && atWork ? estimate : NO_USAGE;
}
