// Node's HTTP server alone: it parses an admit, and answers as many bytes as Tokenweir does.
import { beWorker } from '../worker.js';
import { listenOnLoopback } from './listen.js';

const ANSWER = JSON.stringify({ allowed: true, reservation: 'x'.repeat(350) });

await beWorker(async () => {
  const url = await listenOnLoopback((request, response) => {
    let body = '';
    request.on('data', (chunk: Buffer) => (body += chunk.toString()));
    request.on('end', () => {
      JSON.parse(body);
      response.setHeader('content-type', 'application/json').end(ANSWER);
    });
  });
  return { ready: { url, token: 'unchecked' } };
});
