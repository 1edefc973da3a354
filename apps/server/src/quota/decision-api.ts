import { Injectable } from '@nestjs/common';
import { type Refusal, scopeNamed, type Standings, usageFault } from '#policy';
import { Directory } from '../directory/directory.js';
import type { KeyRecord } from '../directory/key-record.js';
import { databaseAway, Problem } from '../http/problem.js';
import { problemDocument, type ProblemDto } from '../http/problem-answer.js';
import {
  type AdmitRequest,
  type BatchRequest,
  MAX_BATCH_ITEMS,
  type SettleRequest,
} from './quota.schemas.js';
import { QuotaService } from './quota.service.js';
import { ReservationSeal } from './reservation-seal.js';

export type Decision =
  (Refusal & { requestId: string }) | { allowed: true; reservation: string; limits: Standings };

interface Settled {
  readonly duplicate: boolean;
}

/** The quota service for callers in another process, who hold reservations as signed strings. */
@Injectable()
export class DecisionApi {
  constructor(
    private readonly directory: Directory,
    private readonly quota: QuotaService,
    private readonly seal: ReservationSeal,
  ) {}

  admit(request: AdmitRequest, requestId: string): Promise<Decision> {
    const { keys } = this.directory;
    const key = keys.cached(request.apiKey);
    return key
      ? this.decide(key, request, requestId)
      : keys.find(request.apiKey).then((found) => this.decide(found, request, requestId));
  }

  async settle(request: SettleRequest): Promise<Settled | Problem> {
    const fault = usageFault(request);
    if (fault) return Problem.invalid('inputTokens', fault);
    const reservation = await this.seal.open(request.reservation);
    return reservation instanceof Problem ? reservation : this.quota.settle(reservation, request);
  }

  /** Settles go first: their refunds make room, and if they cannot be stored nothing is charged. */
  async batch(
    { admit = [], settle = [] }: BatchRequest,
    requestId: string,
  ): Promise<{
    admit: (Decision | ProblemDto)[];
    settle: (Settled | ProblemDto)[];
  }> {
    if (admit.length + settle.length > MAX_BATCH_ITEMS) {
      throw Problem.invalid(
        'admit',
        `and settle must have at most ${MAX_BATCH_ITEMS} items together`,
      );
    }
    const settled = await Promise.all(settle.map((request) => this.settle(request)));
    // Every key is found first, or a call with a cached key would overtake the ones before it.
    const found = await Promise.all(admit.map(({ apiKey }) => this.keyOrOutage(apiKey)));
    const decisions = admit.map(async (request, index) => {
      const key = found[index];
      return key instanceof Problem
        ? { allowed: false, ...problemDocument(key) }
        : this.decide(key, request, requestId);
    });
    return {
      admit: await Promise.all(decisions),
      settle: settled.map((answer) =>
        answer instanceof Problem ? problemDocument(answer) : answer,
      ),
    };
  }

  /** A key that only Postgres could tell must not fail the calls beside it, whose keys are cached. */
  private keyOrOutage(secret: string): Promise<KeyRecord | Problem | undefined> {
    return this.directory.keys.find(secret).catch(databaseAway);
  }

  private async decide(
    found: KeyRecord | undefined,
    request: AdmitRequest,
    requestId: string,
  ): Promise<Decision> {
    const { quota } = this;
    const { model, scope } = request;
    const key = quota.authorize(found, requestId, scope && scopeNamed(scope));
    const grant = 'allowed' in key ? key : quota.grant(key, model, requestId);
    const decision = 'allowed' in grant ? grant : await quota.admit(grant, request, requestId);
    if (!decision.allowed) return { ...decision, requestId };
    return {
      allowed: true,
      reservation: this.seal.seal(decision.reservation),
      limits: decision.limits,
    };
  }
}
