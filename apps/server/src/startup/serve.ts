import { once } from 'node:events';
import { welcome } from '../first-start/welcome.js';
import { logProcessFaults } from '../logs/process-faults.js';
import { startServer } from './server.js';
import { readSettings } from './settings.js';

/** From here on, these signals ask for a clean stop and no longer end the process. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT'])
    process.on(signal, () => {
      stop.abort();
    });
  return stop.signal;
}

export async function serve({ sandbox }: { sandbox: boolean }): Promise<void> {
  logProcessFaults();
  const settings = readSettings(process.env);
  const stopAsked = once(stopSignal(), 'abort');
  const server = await startServer(settings, { sandbox });
  console.log(welcome({ url: server.url, secrets: server.secrets, settings, sandbox }));
  await stopAsked;
  await server.close();
}
