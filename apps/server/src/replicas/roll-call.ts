import type { RedisClient } from '#counters';
import { randomId } from '../http/random-id.js';

const ROLL = 'tw:{replicas}';
const ROLL_LIFE_MS = 60_000;
const GONE = 'gone';
/** Counted in this replica's own answered calls, so no clocks need agree and an outage ages nobody. */
const CALLS_UNTIL_MISSED = 20;

interface Peer {
  readonly entry: string;
  unchangedFor: number;
}

/** Each replica says in Redis that it is there, and which change it has seen last. */
export class RollCall {
  private readonly id = randomId();
  private calls = 0;
  /** Kept here too, so that an emptied Redis does not make each replica think itself alone. */
  private readonly peers = new Map<string, Peer>();

  constructor(private readonly redis: RedisClient) {}

  /** With this one. */
  get replicas(): number {
    return 1 + this.present().length;
  }

  get newestVersion(): number {
    return Math.max(0, ...this.present().map(({ entry }) => Number(entry.split(' ')[1])));
  }

  async call(version: number): Promise<void> {
    const [entries] = await Promise.all([
      this.redis.hgetall(ROLL),
      this.say(`${++this.calls} ${version}`),
    ]);
    for (const [id, entry] of Object.entries(entries)) {
      if (id !== this.id && entry !== this.peers.get(id)?.entry)
        this.peers.set(id, { entry, unchangedFor: 0 });
    }
    for (const [id, peer] of this.peers) {
      if (++peer.unchangedFor <= CALLS_UNTIL_MISSED) continue;
      this.peers.delete(id);
      await this.redis.hdel(ROLL, id);
    }
  }

  leave(): Promise<unknown> {
    return this.say(GONE);
  }

  private say(entry: string): Promise<unknown> {
    return this.redis.multi().hset(ROLL, this.id, entry).pexpire(ROLL, ROLL_LIFE_MS).exec();
  }

  private present(): Peer[] {
    return [...this.peers.values()].filter(({ entry }) => entry !== GONE);
  }
}
