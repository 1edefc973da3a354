// Node's HTTP server alone: it parses an admit, and answers as many bytes as Tokenweir does.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { beWorker } from '../worker.js';

const ANSWER = JSON.stringify({ allowed: true, reservation: 'x'.repeat(350) });

await beWorker(async () => {
  const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    let body = '';
    request.on('data', (chunk: Buffer) => (body += chunk.toString()));
    request.on('end', () => {
      JSON.parse(body);
      response.setHeader('content-type', 'application/json').end(ANSWER);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return { ready: { url: `http://127.0.0.1:${port}`, token: 'unchecked' } };
});
