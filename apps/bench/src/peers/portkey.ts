// Portkey's gateway as it is published, in production mode, and kept to loopback.
import { once } from 'node:events';
import { Server } from 'node:http';
import { type AddressInfo, Server as NetServer } from 'node:net';
import { beWorker } from '../worker.js';

export interface Setup {
  readonly upstreamUrl: string;
}

/** It has no setting for its address, and would listen on every interface. */
function catchListener(): Promise<string> {
  return new Promise((resolve) => {
    Server.prototype.listen = function (this: Server) {
      void once(this, 'listening').then(() => {
        resolve(`http://127.0.0.1:${(this.address() as AddressInfo).port}`);
      });
      NetServer.prototype.listen.call(this, { host: '127.0.0.1', port: 0 });
      return this;
    };
  });
}

/** It would call the provider itself for a request that named no other host. */
function confineFetch(upstreamUrl: string): void {
  const { fetch } = globalThis;
  globalThis.fetch = (url, init) =>
    typeof url === 'string' && url.startsWith(`${upstreamUrl}/`)
      ? fetch(url, init)
      : Promise.reject(new Error('Portkey may call only the stand-in upstream.'));
}

await beWorker(async ({ upstreamUrl }: Setup) => {
  process.env.NODE_ENV = 'production';
  process.argv.push('--headless');
  confineFetch(upstreamUrl);
  const url = catchListener();
  await import(import.meta.resolve('@portkey-ai/gateway/build/start-server.js'));
  return { ready: { url: await url } };
});
