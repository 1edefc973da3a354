import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { ChangeLog, Database } from '#database';
import { Catalogue, type Model, type Role } from '#policy';
import type { Principal } from '../access/principal.js';
import { KEY_PREFIX, TOKEN_PREFIX } from '../access/secrets.js';
import { readCatalogue } from '../catalogue/read-catalogue.js';
import { found } from '../http/problem.js';
import { Chores } from '../startup/chores.js';
import { Log } from '../startup/runtime.js';
import { ChangeFeed } from './change-feed.js';
import { type KeyRecord, readKeys } from './key-record.js';
import { SecretCache } from './secret-cache.js';

const POLL_EVERY_MS = 250;

/** This replica's copy of what decisions depend on, so that none has to wait for Postgres. */
@Injectable()
export class Directory implements OnModuleInit, OnApplicationShutdown {
  catalogue = new Catalogue([], [], []);
  readonly feed: ChangeFeed;
  readonly keys: SecretCache<KeyRecord>;
  readonly tokens: SecretCache<Principal>;
  private readonly chores: Chores;

  constructor(
    private readonly database: Database,
    changeLog: ChangeLog,
    log: Log,
  ) {
    this.chores = new Chores(log);
    const { prisma } = database;
    this.feed = new ChangeFeed(changeLog, async () => {
      this.catalogue = await readCatalogue(prisma);
    });
    this.keys = new SecretCache(KEY_PREFIX, this.feed, (hashes) => readKeys(database, hashes));
    this.tokens = new SecretCache(TOKEN_PREFIX, this.feed, (hashes) => this.readTokens(hashes));
  }

  async readTokens(hashes: string[]): Promise<Map<string, Principal>> {
    const tokens = await this.database.prisma.token.findMany({
      where: { secretHash: { in: hashes }, deletedAt: null },
    });
    return new Map(
      tokens.map(({ secretHash, id, name, role, orgId, projectId }) => [
        secretHash,
        { id, name, role: role as Role, orgId, projectId },
      ]),
    );
  }

  async onModuleInit(): Promise<void> {
    await this.feed.catchUp();
    this.chores.repeat('Following changes', POLL_EVERY_MS, () => this.feed.catchUp());
    this.chores.repeat('Refreshing keys', POLL_EVERY_MS, () =>
      Promise.all([this.keys.refresh(), this.tokens.refresh()]),
    );
  }

  async onApplicationShutdown(): Promise<void> {
    await this.chores.stop();
  }

  /** For the admin API, which must show what any replica has just changed. */
  async latestCatalogue(): Promise<Catalogue> {
    await this.feed.catchUp();
    return this.catalogue;
  }

  /** The model that a route names, perhaps by an alias, and the catalogue that it was found in. */
  async latestModel(name: string): Promise<{ catalogue: Catalogue; entry: Model }> {
    const catalogue = await this.latestCatalogue();
    return { catalogue, entry: found(catalogue.find(name), 'model') };
  }
}
