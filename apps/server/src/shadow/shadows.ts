import { Injectable } from '@nestjs/common';
import { Counting } from '#counters';
import { type Estimate, explain, findBlock, tokensToReserve } from '#policy';
import type { Grant, Shadow } from '../quota/grant.js';
import { blockedVerdict } from '../quota/meters.js';
import type { Reservation } from '../quota/reservation.js';
import { ShadowCounts } from './shadow-counts.js';

/** Puts admitted calls to a project's proposed limits as well. */
@Injectable()
export class Shadows {
  constructor(
    private readonly counters: Counting,
    private readonly counts: ShadowCounts,
  ) {}

  /** Never fails. If the shadow would admit the call, the reservation takes in its meters, so that the settle corrects them. */
  async judge(
    { model }: Grant,
    { id, meters, subject }: Shadow,
    estimate: Estimate,
    reservation: Reservation,
    requestId: string,
  ): Promise<Reservation> {
    const tokens = tokensToReserve(model, meters, estimate);
    const block = findBlock(meters);
    const verdict = await (
      block
        ? blockedVerdict(this.counters, meters, block)
        : this.counters.admit(meters, tokens, estimate.inputTokens)
    ).catch(() => undefined);
    if (!verdict) return reservation;
    const { obstacle, readings } = verdict;
    this.counts.add(
      id,
      tokens,
      requestId,
      obstacle && explain({ model: model.model, tokens, meters }, obstacle, readings),
    );
    if (obstacle) return reservation;
    const slots = [...reservation.slots, ...readings.map(({ slot }) => slot)];
    return { ...reservation, subject, slots, shadowTokens: tokens };
  }
}
