import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startSandbox } from '#sandbox';
import { CommandError } from '../cli/command-error.js';
import { Answerer } from './answerer.js';
import { Manners, type Report } from './manners.js';
import type { Provider } from './providers.js';
import type { Script } from './script.js';
import { Stage } from './stage.js';

interface Setting {
  readonly provider: Provider;
  readonly script: Script;
  readonly upstream?: URL;
  readonly port?: number;
  readonly now?: () => number;
}

export interface Rehearsal {
  /** The base URL, as the provider's SDK takes it. */
  readonly url: string;
  end(): Promise<Report>;
}

export async function startRehearsal(setting: Setting): Promise<Rehearsal> {
  const { provider, script, port = 0, now = () => performance.now() } = setting;
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new CommandError(`Port ${port} cannot be used: ${(error as Error).message}`);
  });
  const standIn = await startSandbox();
  const sandbox = new Answerer(new URL(standIn.url));
  const upstream = setting.upstream && new Answerer(setting.upstream);
  const manners = new Manners();
  const stage = new Stage({ provider, script, manners, sandbox, upstream, now });
  server.on('request', (request, response) => void stage.serve({ request, response }));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${provider.prefix}`,
    async end() {
      server.close().closeAllConnections();
      await Promise.all([sandbox.close(), upstream?.close(), standIn.close()]);
      return manners.report;
    },
  };
}
