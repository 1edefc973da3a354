// The Nest route behind @nestjs/throttler on Redis, with one request limit per API key.
import type { IncomingHttpHeaders } from 'node:http';
import type { ServerSetup } from '../http/worker-server.js';
import { serveEmbeddings } from '../nest/app.js';
import { beWorker } from '../worker.js';
import { throttling, type Tuning } from './throttling.js';

await beWorker((setup: ServerSetup & { tuning: Tuning }) =>
  serveEmbeddings(
    setup.workload,
    throttling(setup, ({ headers }) => (headers as IncomingHttpHeaders).authorization ?? ''),
  ),
);
