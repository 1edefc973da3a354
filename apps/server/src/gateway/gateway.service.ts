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
  wordRefusal,
} from '#dialects';
import { NO_USAGE, type Refusal, type Usage } from '#policy';
import type { KeyRecord } from '../directory/key-record.js';
import type { Answer } from '../http/answer.js';
import type { Call } from '../http/call-plane.js';
import { Problem } from '../http/problem.js';
import { toProblem } from '../http/problem-answer.js';
import type { Grant } from '../quota/grant.js';
import { QuotaService } from '../quota/quota.service.js';
import { Clock, Log } from '../startup/runtime.js';
import { upstreamVariable } from '../startup/settings.js';
import { dialectProblem } from './dialect-problem.js';
import { type Forwarded, Forwarder, type Outgoing, passedHeaders } from './forwarder.js';
import type { Outcome } from './upstream-call.js';
import { type Upstream, Upstreams } from './upstreams.js';

interface Counted extends Outgoing {
  readonly grant: Grant;
  readonly estimate: CallEstimate;
}

@Injectable()
export class GatewayService {
  private readonly inFlight = new Set<Promise<unknown>>();

  constructor(
    private readonly quota: QuotaService,
    private readonly upstreams: Upstreams,
    private readonly forwarder: Forwarder,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Resolves only after the call's usage is committed; with nothing if it was answered as a stream. */
  async serve(
    call: Call,
    route: Route,
    key: KeyRecord,
    bytes: Buffer,
  ): Promise<Answer | undefined> {
    const counted = this.count(call, route, key, bytes);
    if ('allowed' in counted) return wordRefusal(route.dialect, counted, call.id, this.clock.now());
    const answer = this.admitAndForward(call, counted);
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

  /** Apart from the rest, so that the parsed body is not held for as long as a stream lasts. */
  private count(
    { id, parameter }: Call,
    route: Route,
    key: KeyRecord,
    bytes: Buffer,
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
    return {
      route,
      grant,
      estimate,
      model,
      upstream: this.upstreams.serving(grant.model.upstream, key.scope),
      body: request.with({ ...route.amend?.(fields), ...('model' in fields && { model }) }),
      reader: route.readStream?.(fields, estimate),
    };
  }

  private async admitAndForward(call: Call, counted: Counted): Promise<Answer | undefined> {
    const { route, grant, estimate, upstream } = counted;
    const { dialect } = route;
    const decision = await this.quota.admit(grant, estimate, call.id);
    if (!decision.allowed) return wordRefusal(dialect, decision, call.id, this.clock.now());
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
      this.log.error(
        { requestId: call.id, ...grant.account, usage },
        'Usage may not have been stored',
      );
      problem = toProblem(error, call.id, this.log);
    }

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

/** A redirect, a 401 or a 403 is about our address or credential, and may quote it. */
function isForTheCaller(status: number): boolean {
  return isSuccess(status) || (status >= 400 && status <= 599 && status !== 401 && status !== 403);
}

/** A success is billed, at the estimate if it never got to report its usage. A failure is not. */
function usageOf({ outcome, relay, sent }: Forwarded, { estimate, route }: Counted): Usage {
  if (relay) return relay.reader.usage();
  if (!('failure' in outcome))
    return isSuccess(outcome.status) ? (usageInReply(outcome.body) ?? estimate) : NO_USAGE;
  // A chat model is silent while it writes, having read the input long before.
  const atWork =
    isSuccess(outcome.status) || (outcome.status === undefined && sent && route.kind === 'chat');
  return outcome.failure === 'abandoned' && atWork ? estimate : NO_USAGE;
}
