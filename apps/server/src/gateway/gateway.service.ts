import { Injectable } from '@nestjs/common';
import { BadRequest, type Dialect, type Route } from '#dialects';
import { Settles } from '#ledger';
import type { Refusal } from '#policy';
import { Directory } from '../directory/directory.js';
import type { KeyRecord } from '../directory/key-record.js';
import type { Answer } from '../http/answer.js';
import { readBody } from '../http/body.js';
import type { Call } from '../http/call-plane.js';
import { type Lease, noRoom } from '../http/capacity.js';
import { databaseAway } from '../http/problem.js';
import type { Grant } from '../quota/grant.js';
import { type Admission, QuotaService } from '../quota/quota.service.js';
import { Settings } from '../startup/settings.js';
import { maxWaitOf } from '../waiting/max-wait.js';
import { Waiting } from '../waiting/waiting.js';
import { BodyCounter } from './counting/body-counter.js';
import type { CountedBody } from './counting/count.js';
import { Delivery } from './delivery.js';
import { Upstreams } from './upstreams.js';

/** Nothing, if the call was answered as a stream or its caller left. */
export type Served = Answer | Refusal | undefined;

/** Takes a model call from its body to its admission, and hands it on for delivery. */
@Injectable()
export class GatewayService {
  private inFlight = 0;
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly directory: Directory,
    private readonly counter: BodyCounter,
    private readonly quota: QuotaService,
    private readonly waiting: Waiting,
    private readonly upstreams: Upstreams,
    private readonly delivery: Delivery,
    private readonly settles: Settles,
    private readonly settings: Settings,
  ) {}

  keyOf({ keyOf }: Dialect, call: Call): KeyRecord | Refusal | Promise<KeyRecord | Refusal> {
    const { keys, catalogue } = this.directory;
    const { headers } = call.request;
    const scope = catalogue.scopeAt(headers.host ?? '');
    return keys.withFound(keyOf(headers), (key) => this.quota.authorize(key, call.id, scope));
  }

  /** Resolves only after the call's usage is committed. */
  async serve(call: Call, route: Route, caller: KeyRecord, lease: Lease): Promise<Served> {
    this.inFlight += 1;
    let noteRefused: (() => void) | undefined;
    try {
      const maxWaitMs = maxWaitOf(call.request.headers);
      this.requireStorage();
      const bytes = await readBody(call, this.settings.bodyLimitBytes, lease);
      const count = await this.counter.count(call, route, caller, bytes);
      if (!count) return undefined;
      noteRefused = count.noteRefused;
      // Found again: the key may have been revoked while the body arrived.
      const key = await this.keyOf(route.dialect, call);
      if ('allowed' in key) return key;
      const { result } = count;
      if ('fault' in result) throw new BadRequest(result.fault);
      if ('unknownModel' in result)
        return this.quota.refuseModel(key, result.unknownModel, call.id);
      const grant = this.quota.grant(key, result.model, call.id);
      if ('allowed' in grant) return grant;
      if (result.isCopy && !lease.takeForAnswer(result.body.length)) throw noRoom();
      const upstream = this.upstreams.serving(grant.model.upstream, key.scope);

      const decision = await this.admitOrWait(call, route, grant, result, maxWaitMs);
      if (!decision.allowed) return decision;
      noteRefused = undefined;
      return await this.delivery.deliver(
        call,
        { route, upstream, lease, counted: result },
        grant,
        decision,
      );
    } finally {
      noteRefused?.();
      if (--this.inFlight === 0) this.onIdle?.();
    }
  }

  /** A call whose caller has left holds no connection open, yet has still to be billed. */
  async drain(): Promise<void> {
    if (this.inFlight > 0) await new Promise<void>((resolve) => (this.onIdle = resolve));
    await Promise.all([this.upstreams.close(), this.counter.close()]);
  }

  private admitOrWait(
    call: Call,
    { dialect }: Route,
    grant: Grant,
    { estimate, body, isCopy }: CountedBody,
    maxWaitMs: number,
  ): Promise<Admission | Refusal> {
    if (!this.waiting.concerns(grant, maxWaitMs)) return this.quota.admit(grant, estimate, call.id);
    return this.waiting.admit({
      call,
      grant,
      estimate,
      maxWaitMs,
      bytes: (isCopy ? 2 : 1) * body.length,
      regrant: async () => {
        this.requireStorage();
        const key = await this.keyOf(dialect, call);
        return 'allowed' in key ? key : this.quota.grant(key, grant.model.model, call.id);
      },
    });
  }

  /** The upstream would be paid for an answer that could be neither billed nor handed over. */
  private requireStorage(): void {
    if (!this.settles.canStore) throw databaseAway();
  }
}
