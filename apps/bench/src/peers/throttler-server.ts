// The admit route on @nestjs/throttler. It holds one limit where the others hold four, and checks no token.
import { Controller, HttpCode, Post } from '@nestjs/common';
import type { ServerSetup } from '../http/worker-server.js';
import { listen } from '../nest/listen.js';
import { beWorker } from '../worker.js';
import { throttling, type Tuning } from './throttling.js';

await beWorker(async (setup: ServerSetup & { tuning: Tuning }) => {
  const { module, decorator: Limited } = throttling(
    setup,
    ({ body }) => (body as { apiKey: string }).apiKey,
  );

  @Controller()
  class AdmitController {
    @Post('v1/quota/admit')
    @HttpCode(200)
    @Limited
    admit(): object {
      return { allowed: true };
    }
  }

  const app = await listen(AdmitController, module);
  return { ready: { url: await app.getUrl(), token: 'unchecked' } };
});
