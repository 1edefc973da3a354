import { Injectable } from '@nestjs/common';
import { isSuccess, usageInReply } from '#dialects';
import { NO_USAGE, type Usage } from '#policy';
import type { Answer } from '../http/answer.js';
import type { Call } from '../http/call-plane.js';
import { noRoom } from '../http/capacity.js';
import { Problem } from '../http/problem.js';
import { toProblem } from '../http/problem-answer.js';
import type { Grant } from '../quota/grant.js';
import { type Admission, QuotaService } from '../quota/quota.service.js';
import { Clock, Log } from '../startup/runtime.js';
import { upstreamVariable } from '../startup/settings.js';
import { dialectProblem } from './dialect-problem.js';
import {
  type Forwarded,
  Forwarder,
  isForTheCaller,
  type Outgoing,
  passedHeaders,
} from './forwarder.js';
import type { Outcome } from './upstream-call.js';
import type { Upstream } from './upstreams.js';

/** Forwards an admitted call, settles what it used, and only then lets its answer end. */
@Injectable()
export class Delivery {
  constructor(
    private readonly quota: QuotaService,
    private readonly forwarder: Forwarder,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Resolves with nothing if the call was answered as a stream. */
  async deliver(
    call: Call,
    outgoing: Outgoing,
    grant: Grant,
    decision: Admission,
  ): Promise<Answer | undefined> {
    const { route, upstream } = outgoing;
    const { dialect } = route;
    const headers = dialect.limitHeaders(decision.limits, this.clock.now());
    const forwarded = await this.forwarder.forward(call, outgoing, headers);
    const { outcome, relay } = forwarded;
    if (outcome.status === 429) this.quota.noteUpstreamRefusal(grant, call.id);

    let problem = this.problemOf(call, upstream, outcome);
    if (relay && !relay.isWhole)
      problem ??= new Problem('upstream_failed', 'The upstream did not answer to the end.');
    const usage = usageOf(forwarded, outgoing);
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
      headers: Object.assign(headers, passedHeaders(outcome.status, outcome.headers)),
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
function usageOf(
  { outcome, relay, sent }: Forwarded,
  { counted: { estimate }, route }: Outgoing,
): Usage {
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
