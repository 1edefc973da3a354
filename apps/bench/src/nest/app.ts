// The application that all sides share. Nest is the root's copy, which the built SDK loads too.
import { createRequire } from 'node:module';
import { Body, Controller, type DynamicModule, HttpCode, Post } from '@nestjs/common';
import type { Listening } from '../http/worker-server.js';
import type { Served } from '../ledger/require-billed.js';
import { requireEqual } from '../ledger/require-equal.js';
import type { Tenant, Workload } from '../workload.js';
import { listen } from './listen.js';

const EMBEDDING = [0.12, -0.53, 0.08, 0.91, -0.27, 0.44, -0.66, 0.35];

/** What a limiter adds to the application. */
export interface Limiting {
  /** The URL of the file that its parts come from. */
  readonly source: string;
  readonly module: DynamicModule;
  readonly decorator: MethodDecorator;
}

interface App {
  readonly ready: Listening;
  /** Closes the application, and says what its handler did. */
  readonly answer: () => Promise<Served>;
}

/** To one copy of Nest, another's `HttpException` is an unknown error. */
function requireOneNest(source: string): void {
  const nestOf = (url: string): string => createRequire(url).resolve('@nestjs/common');
  requireEqual("the limiter's copy of Nest", nestOf(source), nestOf(import.meta.url));
}

/** A worker's service. Its callers have the first tenant's key. */
export async function serveEmbeddings({ tenants }: Workload, limiting?: Limiting): Promise<App> {
  if (limiting) requireOneNest(limiting.source);
  const Limited: MethodDecorator = limiting?.decorator ?? (() => undefined);
  const served = { requests: 0, inputTokens: 0 };

  @Controller()
  class EmbeddingsController {
    @Post('v1/embeddings')
    @HttpCode(200)
    @Limited
    embed(@Body() { model, input }: { model: string; input: string }): object {
      const tokens = input.split(' ').length;
      served.requests += 1;
      served.inputTokens += tokens;
      const data = [{ object: 'embedding', embedding: EMBEDDING, index: 0 }];
      return { object: 'list', data, model, usage: { total_tokens: tokens } };
    }
  }

  const app = await listen(EmbeddingsController, limiting?.module);
  return {
    ready: { url: await app.getUrl(), token: (tenants[0] as Tenant).key.secret },
    async answer() {
      await app.close();
      return served;
    },
  };
}
