import { Backlog, Counters, type Counting } from '../counters.js';
import { groupOf } from '../meter-key.js';
import type { Correction, History, MeterSpec, PastUse, Reading, Verdict } from '../meter-spec.js';
import type { RedisStore } from '../redis/redis-store.js';
import { LastSeen, NOTHING } from './last-seen.js';
import { Share } from './share.js';

/**
 * A group stays on its share for this many write-backs. By then the other replicas have written
 * theirs, so what they admitted is not handed out a second time.
 */
export const WRITE_BACKS_BEFORE_RETURN = 5;
const GROUPS_AT_ONCE = 16;
const METERS_PER_READ = 4;
/** The ledger dates an hour's use at its start. */
const RAISE_COVERS_MS = 3_600_000;

export interface FailoverOptions {
  readonly now: () => number;
  /** Whether to decide from a share while Redis is away. If not, admitting fails. */
  readonly decideLocally: boolean;
  readonly onBatch?: (size: number) => void;
}

interface Absence {
  readonly share: Share;
  /** Any key of the group's. */
  readonly key: string;
  readonly since: number;
  /** Those that have succeeded in a row. */
  writeBacks: number;
}

type Keyed = readonly { key: string }[];

/**
 * Counters in Redis that carry on without it. The meters of one hash tag are a group, which falls
 * back and returns as a whole, so a failed shard does not touch the others' groups.
 */
export class Failover implements Counting {
  /** How many share each limit, as last known. */
  replicas = 1;
  /** Why a group last fell back. */
  cause: unknown;
  private returns = 0;
  private readonly remote: Counters;
  private readonly seen: LastSeen;
  private readonly absences = new Map<string, Absence>();

  constructor(
    private readonly store: RedisStore,
    private readonly options: FailoverOptions,
  ) {
    this.remote = new Counters(store, options.onBatch);
    this.seen = new LastSeen(options.now);
  }

  get epoch(): number {
    return this.store.epoch + this.returns;
  }

  get groupsAway(): number {
    return this.absences.size;
  }

  admit(
    meters: readonly MeterSpec[],
    tokens: number,
    input = tokens,
    ifKnown = false,
  ): Promise<Verdict> {
    const share = this.absenceInForce(meters)?.share;
    if (share) return Promise.resolve(share.admit(meters, tokens, input, this.replicas));
    return this.remote.admit(meters, tokens, input, ifKnown).then(
      (verdict) => {
        this.seen.note(meters, verdict.readings);
        return verdict;
      },
      (error: unknown) => this.fallBack(meters, error).admit(meters, tokens, input, this.replicas),
    );
  }

  /** Without Redis, the use that was last seen and this replica's since. */
  async read(meters: readonly MeterSpec[]): Promise<Reading[]> {
    const share = this.absenceInForce(meters)?.share;
    if (!share) {
      try {
        return await this.readRemote(meters);
      } catch (error) {
        if (error instanceof Backlog) throw error;
      }
    }
    const own = share?.read(meters);
    return meters.map((meter, index) => {
      const [seen, since] = [this.seen.of(meter), own?.[index] ?? NOTHING];
      return {
        requests: seen.requests + since.requests,
        tokens: seen.tokens + since.tokens,
        resetMs: Math.max(seen.resetMs, since.resetMs),
        slot: 0,
      };
    });
  }

  async correct(corrections: readonly Correction[]): Promise<void> {
    const share =
      this.absenceInForce(corrections)?.share ??
      (await this.remote
        .correct(corrections)
        .catch((error: unknown) => this.fallBack(corrections, error)));
    if (share) share.correct(corrections);
  }

  /**
   * Without Redis, it raises what shares are taken from. So does use that may include calls that are
   * yet to be written back, or they would count twice. The epoch rises once they have been.
   */
  async raise(meter: MeterSpec, use: PastUse): Promise<void> {
    const absence = this.absenceInForce([meter]);
    const mayOverlap = absence && this.options.now() - use.ageMs + RAISE_COVERS_MS > absence.since;
    const share = mayOverlap
      ? absence.share
      : await this.remote
          .raise(meter, use)
          .catch((error: unknown) => this.fallBack([meter], error));
    if (!share || use.requests === 0) return;
    const [seen, own] = [this.seen.of(meter), share.read([meter])[0] ?? NOTHING];
    const raised = {
      requests: Math.max(seen.requests, use.requests - own.requests),
      tokens: Math.max(seen.tokens, use.tokens - own.tokens),
      resetMs: Math.max(seen.resetMs, meter.spanMs - use.ageMs),
      slot: 0,
    };
    this.seen.note([meter], [raised]);
  }

  /** A share keeps the request, which ages out with its window. */
  async uncount(meter: MeterSpec, slot: number, ageMs: number): Promise<void> {
    if (!this.absenceInForce([meter])) await this.remote.uncount(meter, slot, ageMs);
  }

  history(meters: readonly MeterSpec[]): Promise<History> {
    return this.absenceInForce(meters)
      ? Promise.reject(new Error('Redis is away.'))
      : this.remote.history(meters);
  }

  /** Tells Redis what was admitted without it. Call it a few times a second. */
  async writeBack(): Promise<void> {
    const failedShards = new Set<string>();
    const queue = [...this.absences].values();
    const work = async (): Promise<void> => {
      for (const [group, absence] of queue) {
        const shard = this.store.shardOf(absence.key);
        if (failedShards.has(shard)) continue;
        await this.writeGroup(absence).catch(() => {
          absence.writeBacks = 0;
          failedShards.add(shard);
        });
        // The others move to the end, so that one group that keeps failing holds up no other.
        this.absences.delete(group);
        if (absence.writeBacks < WRITE_BACKS_BEFORE_RETURN) this.absences.set(group, absence);
      }
    };
    await Promise.all(Array.from({ length: GROUPS_AT_ONCE }, work));
  }

  forgetExpired(): void {
    this.seen.forgetExpired();
  }

  private async writeGroup(absence: Absence): Promise<void> {
    const { share } = absence;
    const meters = share.allMeters();
    if (absence.writeBacks === 0) await this.remote.read(meters.slice(0, 1));
    // From the last write-back on, calls go to Redis, right behind it.
    if (++absence.writeBacks === WRITE_BACKS_BEFORE_RETURN) this.returns += 1;
    const writes = share
      .unwritten()
      .map(({ meter, use, markWritten }) => this.remote.add(meter, use).then(markWritten));
    await Promise.allSettled(writes);
    await Promise.all(writes);
    if (absence.writeBacks < WRITE_BACKS_BEFORE_RETURN) return;
    // Should Redis fail again before the next call, the new share must not be a fresh one.
    const reads = [];
    while (meters.length > 0) reads.push(this.readRemote(meters.splice(0, METERS_PER_READ)));
    await Promise.all(reads);
  }

  private async readRemote(meters: readonly MeterSpec[]): Promise<Reading[]> {
    const readings = await this.remote.read(meters);
    this.seen.note(meters, readings);
    return readings;
  }

  private absenceInForce(meters: Keyed): Absence | undefined {
    if (this.absences.size === 0) return undefined;
    const absence = this.absences.get(groupOf(meters[0]?.key ?? ''));
    return absence && absence.writeBacks < WRITE_BACKS_BEFORE_RETURN ? absence : undefined;
  }

  private fallBack(meters: Keyed, error: unknown): Share {
    if (error instanceof Backlog || !this.options.decideLocally) throw error;
    this.cause = error;
    const key = meters[0]?.key ?? '';
    const absence = this.absences.get(groupOf(key)) ?? {
      share: new Share(this.seen, this.options.now),
      key,
      since: this.options.now(),
      writeBacks: 0,
    };
    absence.writeBacks = 0;
    this.absences.set(groupOf(key), absence);
    return absence.share;
  }
}
