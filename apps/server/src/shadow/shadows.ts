import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import pLimit from 'p-limit';
import { Counting } from '#counters';
import { Database } from '#database';
import { type Estimate, explain, findBlock, type Refusal, tokensToReserve } from '#policy';
import type { Grant, Shadow } from '../quota/grant.js';
import { blockedVerdict } from '../quota/meters.js';
import type { Reservation } from '../quota/reservation.js';
import { Chores } from '../startup/chores.js';
import { Clock, Log } from '../startup/runtime.js';

const WRITE_EVERY_MS = 1000;

// The join drops the counts of a proposal that is gone.
const STORE = `
  INSERT INTO shadow_counts AS known (shadow_id, dimension, calls, tokens, last_at, last_request_id, last_message)
  SELECT id, dimension, calls, tokens, to_timestamp(at / 1000.0), "requestId", message
  FROM json_to_recordset($1) AS count (id text, dimension text, calls bigint, tokens bigint, at float8, "requestId" text, message text)
    JOIN shadow_limits USING (id)
  ORDER BY 1, 2 FOR KEY SHARE OF shadow_limits
  ON CONFLICT (shadow_id, dimension) DO UPDATE SET
    calls = known.calls + excluded.calls, tokens = known.tokens + excluded.tokens,
    last_at = excluded.last_at, last_request_id = excluded.last_request_id, last_message = excluded.last_message`;

interface Count {
  readonly id: string;
  readonly dimension: string;
  readonly calls: number;
  readonly tokens: number;
  readonly at: number;
  readonly requestId: string;
  readonly message: string;
}

/** Puts admitted calls to a project's proposed limits as well, and counts what those would have done. */
@Injectable()
export class Shadows implements OnModuleInit, OnApplicationShutdown {
  private readonly unwritten = new Map<string, Count>();
  private readonly inTurn = pLimit(1);
  private readonly chores: Chores;

  constructor(
    private readonly counters: Counting,
    private readonly database: Database,
    private readonly clock: Clock,
    log: Log,
  ) {
    this.chores = new Chores(log);
  }

  onModuleInit(): void {
    this.chores.repeat('Recording shadow limits', WRITE_EVERY_MS, () => this.catchUp());
  }

  async onApplicationShutdown(): Promise<void> {
    await this.chores.stop();
    await this.catchUp().catch(() => undefined);
  }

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
    this.count(
      id,
      tokens,
      requestId,
      obstacle && explain({ model: model.model, tokens, meters }, obstacle, readings),
    );
    if (obstacle) return reservation;
    const slots = [...reservation.slots, ...readings.map(({ slot }) => slot)];
    return { ...reservation, subject, slots, shadowTokens: tokens };
  }

  /** Writes what this replica has counted. It is no money, so a write that fails is not tried again. */
  catchUp(): Promise<void> {
    return this.inTurn(async () => {
      if (this.unwritten.size === 0 || !this.database.reachable) return;
      const counts = JSON.stringify([...this.unwritten.values()]);
      this.unwritten.clear();
      await this.database.pool.query(STORE, [counts]);
    });
  }

  private count(id: string, tokens: number, requestId: string, refusal: Refusal | undefined): void {
    const dimension = refusal?.dimension ?? '';
    const known = this.unwritten.get(id + dimension);
    this.unwritten.set(id + dimension, {
      id,
      dimension,
      calls: (known?.calls ?? 0) + 1,
      tokens: (known?.tokens ?? 0) + tokens,
      at: this.clock.now(),
      requestId,
      message: refusal?.message ?? '',
    });
  }
}
