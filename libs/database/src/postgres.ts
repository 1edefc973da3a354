import { Database } from './database.js';
import { type ClaimOptions, ReplicaClaim } from './replica-claim.js';
import { Watchdog } from './watchdog.js';

export async function openPostgres(url: string, options: ClaimOptions): Promise<Database> {
  const config = { connectionString: url, keepAlive: true };
  const watchdog = new Watchdog(config);
  const database = new Database(config, options.onError, watchdog);
  const claim = new ReplicaClaim(database.pool.options, options);
  database.afterClose(() => claim.release());
  database.afterClose(() => watchdog.stop());
  void watchdog.watch();
  try {
    await claim.take();
    await database.migrate();
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
