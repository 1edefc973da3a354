export {
  type Actor,
  type Change,
  ChangeLog,
  type ChangeMark,
  type ChangeSet,
  type Transaction,
} from './change-log.js';
export { Database } from './database.js';
export { FolderInUse, hasEmbedded, openEmbedded } from './embedded/embedded-postgres.js';
export * from './generated/client.js';
export { isOutage } from './outage.js';
export { openPostgres } from './postgres.js';
export { Overloaded, SerialBatcher } from './serial-batcher.js';
export { sharedRuns } from './shared-runs.js';
