import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Resolves with the URL. */
export async function listenOnLoopback(listener: RequestListener): Promise<string> {
  // Sides wait for their turn, and must not find their connections closed.
  const server = createServer({ keepAliveTimeout: 600_000 }, listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
