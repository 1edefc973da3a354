import { hash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type pg from 'pg';
import { MIGRATION_LOCK } from './advisory-locks.js';

const CREATE_HISTORY = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;
const READ_HISTORY = `
  SELECT migration_name AS name, checksum FROM _prisma_migrations
  WHERE finished_at IS NOT NULL AND rolled_back_at IS NULL`;
const RECORD = `
  INSERT INTO _prisma_migrations (id, migration_name, checksum, finished_at, applied_steps_count)
  VALUES ($1, $2, $3, now(), 1)`;

interface Migration {
  readonly name: string;
  readonly checksum: string;
  readonly sql: string;
}

function shippedMigrations(): Migration[] {
  const { resolve } = createRequire(import.meta.url);
  const folder = dirname(resolve('#package/prisma/migrations/migration_lock.toml'));
  const names = readdirSync(folder).filter((name) => /^\d/.test(name));
  return names.sort().map((name) => {
    const sql = readFileSync(join(folder, name, 'migration.sql'), 'utf8');
    return { name, checksum: hash('sha256', sql), sql };
  });
}

/** A migration, or another replica's, may take far longer than any query. */
function patient(text: string): pg.QueryConfig & { query_timeout: number } {
  return { text, query_timeout: 86_400_000 };
}

/** Applies what is pending, all or nothing, and records it as `prisma migrate deploy` does. */
export async function migrate(pool: pg.Pool): Promise<void> {
  const client = await pool.connect();
  try {
    await client.query(
      patient(`BEGIN; SELECT pg_advisory_xact_lock(${MIGRATION_LOCK}); ${CREATE_HISTORY}`),
    );
    const { rows } = await client.query<Omit<Migration, 'sql'>>(READ_HISTORY);
    const shipped = shippedMigrations();
    const unknown = rows.find((row) => !shipped.some(({ name }) => name === row.name));
    if (unknown) {
      throw new Error(
        `a newer Tokenweir has migrated this database (${unknown.name}): run that version, or restore a backup from before it`,
      );
    }
    for (const { name, checksum, sql } of shipped) {
      const applied = rows.find((row) => row.name === name);
      if (!applied) {
        await client.query(patient(sql));
        await client.query(RECORD, [randomUUID(), name, checksum]);
      } else if (applied.checksum !== checksum) {
        throw new Error(`the migration ${name} differs from the one that this database had`);
      }
    }
    await client.query('COMMIT');
    client.release();
  } catch (error) {
    // Dropping the connection rolls back.
    client.release(true);
    throw error;
  }
}
