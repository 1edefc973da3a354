import { randomBytes } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { type Actor, Database, sharedRuns } from '#database';
import { RESERVATION_LIFE_MS } from '#policy';
import { Changes } from '../directory/changes.js';
import { Directory } from '../directory/directory.js';
import { Chores } from '../startup/chores.js';
import { Clock, Log } from '../startup/runtime.js';
import type { RotationDto } from './signing-keys.dto.js';

const SECRET_BYTES = 32;
const FOLLOW_EVERY_MS = 250;
/** Bounds the queries that made-up versions can cause. */
const MIN_READ_GAP_MS = 100;
/** A replica signs with the old key until it hears of the new one, and clocks differ a little. */
const HANDOVER_MS = 60_000;

export interface SigningKey {
  readonly version: number;
  readonly secret: string;
  readonly verifiesUntil: number;
}

/** This replica's copy of the keys that sign reservations. */
@Injectable()
export class SigningKeys implements OnModuleInit, OnApplicationShutdown {
  current!: SigningKey;
  private keys: SigningKey[] = [];
  private readAtTick = 0;
  private nextReadAt = 0;
  private readonly chores: Chores;
  private readonly catchUp = sharedRuns(() => this.read());

  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
    private readonly changes: Changes,
    private readonly clock: Clock,
    log: Log,
  ) {
    this.chores = new Chores(log);
  }

  async onModuleInit(): Promise<void> {
    const { signingKey } = this.database.prisma;
    if ((await signingKey.count()) === 0) {
      await signingKey.createMany({
        data: { version: 1, secret: randomBytes(SECRET_BYTES) },
        skipDuplicates: true,
      });
    }
    await this.read();
    this.chores.repeat('Following signing keys', FOLLOW_EVERY_MS, async () => {
      if (this.directory.feed.changedSince(this.readAtTick, null)) await this.catchUp();
    });
  }

  async onApplicationShutdown(): Promise<void> {
    await this.chores.stop();
  }

  /** A version above the current one may be another replica's news, so it waits for a fresh read. */
  async verifying(version: number): Promise<SigningKey | undefined> {
    if (version > this.current.version) await this.catchUp();
    return this.keys.find((key) => key.version === version && this.clock.now() < key.verifiesUntil);
  }

  async rotate(actor: Actor): Promise<RotationDto> {
    const rotation = await this.changes.make(actor, async ({ tx, record }) => {
      const now = this.clock.now();
      const verifiesUntil = new Date(now + HANDOVER_MS + RESERVATION_LIFE_MS);
      const { _max: newest } = await tx.signingKey.aggregate({ _max: { version: true } });
      const version = (newest.version ?? 0) + 1;
      await tx.signingKey.deleteMany({ where: { verifiesUntil: { lt: new Date(now) } } });
      await tx.signingKey.updateMany({ where: { verifiesUntil: null }, data: { verifiesUntil } });
      await tx.signingKey.create({ data: { version, secret: randomBytes(SECRET_BYTES) } });
      const after = { version, previousVerifiesUntil: verifiesUntil };
      record({ action: 'signing_key.rotate', target: String(version), after });
      return after;
    });
    // It is committed, so a read that fails is left to the next round of following.
    await this.catchUp().catch(() => undefined);
    return rotation;
  }

  private async read(): Promise<void> {
    await pause(Math.max(0, this.nextReadAt - performance.now()));
    this.nextReadAt = performance.now() + MIN_READ_GAP_MS;
    const { tick } = this.directory.feed;
    const rows = await this.database.queryPromptly<{
      version: number;
      secret: Buffer;
      until: Date | null;
    }>(
      'SELECT version, secret, verifies_until AS until FROM signing_keys ORDER BY version DESC',
      [],
    );
    this.keys = rows.map(({ version, secret, until }) => ({
      version,
      secret: secret.toString('base64url'),
      verifiesUntil: until?.getTime() ?? Infinity,
    }));
    // A restore empties the table for a moment.
    this.current = this.keys[0] ?? this.current;
    this.readAtTick = tick;
  }
}
