import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Sessions } from '../console/sessions.js';
import { JSON_BODY_LIMIT, parseJson, readBody } from '../http/body.js';
import { Capacity, type Lease } from '../http/capacity.js';
import { Turns } from '../http/turns.js';
import type { AuthenticatedRequest } from './route.js';

/** Under half of Postgres's connections, so that one organization's admin calls cannot hold them all. */
const CALLS_AT_ONCE = 4;

/** What comes before an admin call's body is read: who is calling, and whether there is room. */
@Injectable()
export class AdminDoor implements OnModuleInit {
  private readonly turns = new Turns(CALLS_AT_ONCE);
  private readonly inside = new WeakMap<FastifyRequest, { reply: FastifyReply; leave(): void }>();

  constructor(
    private readonly host: HttpAdapterHost,
    private readonly sessions: Sessions,
    private readonly capacity: Capacity,
  ) {}

  onModuleInit(): void {
    const fastify = this.host.httpAdapter.getInstance<FastifyInstance>();
    fastify.addHook('preParsing', async (request, reply) => {
      if ('needsCaller' in request.routeOptions.config) await this.enter(request, reply);
    });
    // Runs for a caller who has left, too, and only once the handler is done.
    fastify.addHook('onSend', (request, _reply, _payload, done) => {
      this.inside.get(request)?.leave();
      done();
    });
    fastify.removeAllContentTypeParsers();
    fastify.addContentTypeParser('application/json', (request: AuthenticatedRequest) =>
      this.bodyOf(request),
    );
  }

  private async enter(request: AuthenticatedRequest, reply: FastifyReply): Promise<void> {
    request.principal = await this.sessions.callerOf(request);
    const { id, orgId } = request.principal;
    await new Promise<void>((entered, refused) => {
      const stay = (lease: Lease): Promise<void> =>
        new Promise((leave) => {
          request.lease = lease;
          this.inside.set(request, { reply, leave });
          entered();
        });
      this.capacity
        .during({ request: request.raw, response: reply.raw }, orgId ?? id, (lease) =>
          orgId === null ? stay(lease) : this.turns.take(orgId, () => stay(lease)),
        )
        .catch(refused);
    });
  }

  /** A route that anyone may call, or one that does not exist, reads no body. */
  private async bodyOf(request: AuthenticatedRequest): Promise<unknown> {
    const response = this.inside.get(request)?.reply.raw;
    if (!response) return undefined;
    const exchange = { request: request.raw, response };
    return parseJson(await readBody(exchange, JSON_BODY_LIMIT, request.lease));
  }
}
