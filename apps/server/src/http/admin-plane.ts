import fastifyCookie from '@fastify/cookie';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { AuthenticatedRequest } from '../access/route.js';
import { NO_ROUTE, type RequestWatch, type Trace } from '../metrics/request-watch.js';
import { Log } from '../startup/runtime.js';
import { REQUEST_ID } from './answer.js';
import { notJson } from './body.js';
import { limitAftermath } from './exchange.js';
import { Problem } from './problem.js';
import { problemAnswer, toProblem } from './problem-answer.js';
import { randomId } from './random-id.js';

const traces = new WeakMap<FastifyRequest, Trace>();

/** Nest on Fastify, for every route that is not called once for each model call. */
export function createAdapter(log: Log, watch: RequestWatch): FastifyAdapter {
  const adapter = new FastifyAdapter({
    genReqId: randomId,
    routerOptions: { maxParamLength: 512 },
    frameworkErrors(error: Error, request: FastifyRequest, reply: FastifyReply) {
      limitAftermath({ request: request.raw, response: reply.raw });
      sendProblem(error, reply.header(REQUEST_ID, request.id), log);
      watch.answered(NO_ROUTE, reply.statusCode, traceOf(request));
    },
  });
  const fastify = adapter.getInstance<FastifyInstance>();
  fastify.addHook('onRequest', (request, reply, done) => {
    traceOf(request);
    reply.headers({
      [REQUEST_ID]: request.id,
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
    });
    done();
  });
  void fastify.register(fastifyCookie);
  fastify.addHook('onSend', (request, reply, _payload, done) => {
    limitAftermath({ request: request.raw, response: reply.raw });
    report(reply, watch);
    done();
  });
  return adapter;
}

/** Begins it, if this is the first to ask. */
function traceOf(request: FastifyRequest): Trace {
  const trace = traces.get(request) ?? {
    id: request.id,
    startedAt: performance.now(),
    caller: undefined,
    problem: undefined,
  };
  traces.set(request, trace);
  return trace;
}

function report({ request, statusCode }: FastifyReply, watch: RequestWatch): void {
  const { method, params, principal, routeOptions } = request as AuthenticatedRequest;
  const route = routeOptions.url
    ? `${method} ${routeOptions.url.replace(/:(\w+)/g, '{$1}')}`
    : NO_ROUTE;
  const wrote = statusCode < 300 && method !== 'GET' && method !== 'HEAD';
  watch.answered(
    route,
    statusCode,
    { ...traceOf(request), caller: principal },
    wrote ? params : undefined,
  );
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(error, host.switchToHttp().getResponse<FastifyReply>(), this.log);
  }
}

function sendProblem(error: unknown, reply: FastifyReply, log: Log): void {
  const problem = frameworkProblem(error) ?? toProblem(error, reply.request.id, log);
  traceOf(reply.request).problem = problem;
  const { status, headers = {}, body } = problemAnswer(problem);
  // Fastify would hang up on a refused body at once, and a caller who is still sending would lose the answer.
  reply.removeHeader('connection');
  reply.code(status).headers(headers).send(body);
}

/** Fastify's and Nest's own refusals. */
function frameworkProblem(error: unknown): Problem | undefined {
  if (!(error instanceof Error)) return undefined;
  switch (
    error instanceof HttpException
      ? error.getStatus()
      : (error as { statusCode?: number }).statusCode
  ) {
    case 400:
      return new Problem('invalid_request', error.message);
    case 403: // A path that leaves the folder of static files.
    case 404:
    case 414:
      return new Problem('not_found', 'There is no such route.');
    case 415:
      return notJson();
    default:
      return undefined;
  }
}
