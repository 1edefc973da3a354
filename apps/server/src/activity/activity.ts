import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import pLimit from 'p-limit';
import type { Reading } from '#counters';
import { Database } from '#database';
import type { MeterPlan } from '#policy';
import type { Grant } from '../quota/grant.js';
import { Chores } from '../startup/chores.js';
import { Clock, Log } from '../startup/runtime.js';
import { ActivityTables } from './activity-tables.js';
import { LastUses } from './last-uses.js';
import { type AnyRefusal, type Refused, Tally } from './tally.js';

const MINUTE_MS = 60_000;
const WRITE_EVERY_MS = 1000;
/** With more keys active than this, each is written less often, and Postgres's load stays the same. */
const TALLIES_PER_WRITE = 200;
/** Past this, more are written at once, so that a backlog is gone within a minute. */
const MAX_WRITES_BEHIND = 60;
/** Reached only while Postgres is away. Calls that find no room go unrecorded. */
const MAX_UNWRITTEN = 250_000;
const MAX_UNWRITTEN_SAMPLES = 2000;

/**
 * Records peaks and refusals for people to look at. A call only updates a tally in memory; tallies
 * are written in the background. None of it is money, so a write that fails is not tried again.
 */
@Injectable()
export class Activity implements OnModuleInit, OnApplicationShutdown {
  /** Oldest first. */
  private readonly unwritten = new Set<Tally>();
  private readonly newest = new Map<Refused, Tally>();
  private samples = 0;
  /** So that a reader who asks for a write also waits for one under way. */
  private readonly inTurn = pLimit(1);
  private readonly tables: ActivityTables;
  private readonly chores: Chores;

  constructor(
    private readonly database: Database,
    private readonly lastUses: LastUses,
    private readonly clock: Clock,
    log: Log,
  ) {
    this.chores = new Chores(log);
    this.tables = new ActivityTables(database);
  }

  onModuleInit(): void {
    this.chores.repeat('Recording activity', WRITE_EVERY_MS, async () => {
      if (!this.database.reachable) return;
      const perWrite = Math.max(TALLIES_PER_WRITE, this.unwritten.size / MAX_WRITES_BEHIND);
      await this.write([...this.unwritten].slice(0, perWrite));
      await this.lastUses.store();
    });
    this.chores.repeat('Pruning activity', MINUTE_MS, () => this.prune());
  }

  async onApplicationShutdown(): Promise<void> {
    await this.chores.stop();
    if (!this.database.reachable) return;
    await Promise.allSettled([this.write([...this.unwritten]), this.lastUses.store()]);
  }

  noteReadings({ account, meters }: Grant, readings: readonly Reading[], now: number): void {
    this.tallyOf(account, meters, now)?.read(readings);
  }

  noteRefusal(
    who: Refused,
    meters: readonly MeterPlan[],
    refusal: AnyRefusal,
    requestId: string,
  ): void {
    const at = this.clock.now();
    const hasRoom = this.samples < MAX_UNWRITTEN_SAMPLES;
    if (this.tallyOf(who, meters, at)?.refuse({ at, requestId, refusal }, hasRoom))
      this.samples += 1;
  }

  /** For a reader: writes all that this replica holds of one organization's. */
  catchUp(orgId: string): Promise<void> {
    return this.write([...this.unwritten].filter(({ who }) => who.orgId === orgId));
  }

  prune(): Promise<void> {
    return this.tables.prune(this.clock.now());
  }

  private tallyOf(who: Refused, meters: readonly MeterPlan[], now: number): Tally | undefined {
    const minute = Math.floor(now / MINUTE_MS);
    const known = this.newest.get(who);
    if (known?.minute === minute) return known;
    if (this.unwritten.size >= MAX_UNWRITTEN) return undefined;
    const tally = new Tally(who, minute, meters);
    this.newest.set(who, tally);
    this.unwritten.add(tally);
    this.lastUses.note(who.keyId);
    return tally;
  }

  private write(tallies: Tally[]): Promise<void> {
    for (const tally of tallies) {
      this.unwritten.delete(tally);
      if (this.newest.get(tally.who) === tally) this.newest.delete(tally.who);
      for (const { samples } of tally.causes) this.samples -= samples.length;
    }
    return this.inTurn(() => this.tables.store(tallies));
  }
}
