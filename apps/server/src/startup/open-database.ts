import { type Database, openEmbedded, openPostgres } from '#database';
import type { Log } from './runtime.js';
import { blame } from './setting-error.js';
import type { Settings } from './settings.js';

export function openDatabase(
  { databaseUrl, redis, dataDir }: Settings,
  log: Log,
): Promise<Database> {
  const onError = (error: Error): void => {
    log.warn({ reason: error.message }, 'Postgres failed');
  };
  return databaseUrl
    ? blame('DATABASE_URL', () => openPostgres(databaseUrl, { alone: !redis, onError }))
    : blame('TOKENWEIR_DATA_DIR', () => openEmbedded(dataDir, onError));
}
