import type { Logger } from 'pino';
import { type Database, openEmbedded, openPostgres } from '#database';
import { blame, type Settings } from './settings.js';

export abstract class Clock {
  abstract readonly now: () => number;
}

export abstract class Log {
  abstract readonly info: Logger['info'];
  abstract readonly warn: Logger['warn'];
  abstract readonly error: Logger['error'];
}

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
