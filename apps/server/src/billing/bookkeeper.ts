import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Folds, Settles } from '#ledger';
import { Chores } from '../startup/chores.js';
import { Clock, Log } from '../startup/runtime.js';

/** With the change feed's 250 ms, well inside the 3 s in which a promotion or a spend limit must hold. */
const FOLD_EVERY_MS = 500;
const DRAIN_EVERY_MS = 250;
const PRUNE_EVERY_MS = 60_000;

/** The ledger's background work, which every replica does. */
@Injectable()
export class Bookkeeper implements OnModuleInit, OnApplicationShutdown {
  private readonly chores: Chores;
  /** Moments before which every settle is known to be in Postgres, and to be billed. */
  private storedUpTo = performance.now();
  private billedUpTo = this.storedUpTo;

  constructor(
    private readonly folds: Folds,
    private readonly settles: Settles,
    private readonly clock: Clock,
    log: Log,
  ) {
    this.chores = new Chores(log);
  }

  /** How far billing is behind, at most. It goes by when calls were settled, not admitted. */
  get lagMs(): number {
    return performance.now() - this.billedUpTo;
  }

  onModuleInit(): void {
    this.chores.repeat('Draining the spill', DRAIN_EVERY_MS, () => this.settles.catchUp());
    this.chores.repeat('Billing', FOLD_EVERY_MS, () => this.bill());
    this.chores.repeat('Forgetting expired reservations', PRUNE_EVERY_MS, () =>
      this.settles.forgetExpired(this.clock.now()),
    );
  }

  async onApplicationShutdown(): Promise<void> {
    await this.chores.stop();
  }

  private async bill(): Promise<void> {
    if (!this.settles.spill?.size) this.storedUpTo = performance.now();
    if (await this.folds.catchUp()) this.billedUpTo = this.storedUpTo;
  }
}
