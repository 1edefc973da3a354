import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { NO_ROUTE, type RequestWatch, type Trace } from '../metrics/request-watch.js';
import type { Log } from '../startup/runtime.js';
import { type Answer, REQUEST_ID } from './answer.js';
import { SMALL_BODY_BYTES } from './body.js';
import { noRoom } from './capacity.js';
import { answerClientError, HEADERS_TIMEOUT_MS, RECEIVE_TIMEOUT_MS } from './client-error.js';
import { type Exchange, limitAftermath } from './exchange.js';
import { Problem } from './problem.js';
import { problemAnswer, toProblem } from './problem-answer.js';
import { randomId } from './random-id.js';

/** Of connections, and of calls, since a connection may pipeline any number. */
const MAX_OPEN = 20_000;
/** So many more connections are taken to be told 503, and the rest are dropped. */
const MAX_SURPLUS = 1000;
const CHECK_TIMEOUTS_EVERY_MS = 1000;
/** Longer than a load balancer's usual 60 s, so that it is never we who close under a new request. */
const KEEP_ALIVE_MS = 72_000;
const CLOSE_IDLE_EVERY_MS = 50;
/** Leaves time to bill the calls that are then cut, within the usual 30 s before a SIGKILL. */
const DRAIN_MS = 25_000;
/** Never sent: what nginx logs for a caller who left before any answer. */
const CALLER_LEFT = 499;

export interface Call extends Exchange, Trace {
  /** The route as it was declared. */
  readonly route: string;
  /** What stood in place of `{...}` in the route's path, still percent-encoded. */
  readonly parameter: string | undefined;
}

export interface CallRoute {
  /** Resolves with nothing if it has answered by itself, as a stream. */
  serve(call: Call): Promise<Answer | undefined>;
  /** Puts an error in the form that this route's callers expect. */
  word(problem: Problem, call: Call): Answer;
}

interface Declared {
  readonly name: string;
  readonly route: CallRoute;
}

/**
 * The HTTP server. It serves the per-call routes itself, since a framework's routing, hooks and
 * reply objects cost more than a decision does, and hands every other request to Nest.
 */
export class CallPlane {
  private readonly routes = new Map<string, Declared>();
  private readonly templates: (Declared & { before: string; after: string })[] = [];
  private readonly server = createServer({
    headersTimeout: HEADERS_TIMEOUT_MS,
    connectionsCheckingInterval: CHECK_TIMEOUTS_EVERY_MS,
    requireHostHeader: false,
    requestTimeout: RECEIVE_TIMEOUT_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
  });
  private readonly surplus = new WeakSet<Socket>();
  private connections = 0;
  private calls = 0;

  constructor(
    private readonly log: Log,
    private readonly watch: RequestWatch,
    private readonly maxOpen = MAX_OPEN,
  ) {
    this.server.maxConnections = maxOpen + MAX_SURPLUS;
    this.server.on('drop', () => {
      watch.droppedConnection();
    });
    this.server.on('clientError', answerClientError).on('connection', (socket: Socket) => {
      if (this.connections >= maxOpen) {
        this.surplus.add(socket);
        return;
      }
      this.connections += 1;
      socket.once('close', () => (this.connections -= 1));
    });
  }

  add(method: 'GET' | 'POST', path: string, route: CallRoute): void {
    const name = `${method} ${path}`;
    const [before, after] = name.split(/\{\w+\}/) as [string, string?];
    if (after === undefined) this.routes.set(name, { name, route });
    else this.templates.push({ name, route, before, after });
  }

  /** Resolves with the server's URL. */
  async listen(host: string, port: number, otherwise: RequestListener): Promise<string> {
    const dispatch: RequestListener = (request, response) => {
      const name = routeName(request);
      const route = this.routes.get(name);
      const template = route
        ? undefined
        : this.templates.find(
            ({ before, after }) => name.startsWith(before) && name.endsWith(after),
          );
      const parameter = template && name.slice(template.before.length, -template.after.length);
      const problem = this.problemAtTheDoor(request);
      const found = route ?? template;
      if (!found && !problem) {
        otherwise(request, response);
        return;
      }
      const call: Call = {
        id: randomId(),
        request,
        response,
        parameter,
        route: found?.name ?? NO_ROUTE,
        startedAt: performance.now(),
        caller: undefined,
        problem,
      };
      if (problem) {
        response.shouldKeepAlive = false;
        this.send(call, found ? found.route.word(problem, call) : problemAnswer(problem));
      } else if (found) {
        void this.serve(found.route, call);
      }
    };
    // A caller who asks before sending a body is told to go on only when it is about to be read.
    this.server.on('request', dispatch).on('checkContinue', dispatch);
    await once(this.server.listen(port, host), 'listening');
    const { address, family, port: boundPort } = this.server.address() as AddressInfo;
    return `http://${family === 'IPv6' ? `[${address}]` : address}:${boundPort}`;
  }

  /** Node closes only the connections that are idle at first; the others would be kept alive. */
  async drain(): Promise<void> {
    const sweeper = setInterval(() => {
      this.server.closeIdleConnections();
    }, CLOSE_IDLE_EVERY_MS);
    const deadline = setTimeout(() => {
      this.server.closeAllConnections();
    }, DRAIN_MS);
    await new Promise((resolve) => this.server.close(resolve));
    clearTimeout(deadline);
    clearInterval(sweeper);
  }

  private problemAtTheDoor({ socket, headers, httpVersion }: IncomingMessage): Problem | undefined {
    if (this.calls >= this.maxOpen || this.surplus.has(socket)) return noRoom('connections');
    if (headers.host !== undefined || httpVersion !== '1.1') return undefined;
    return new Problem('invalid_request', 'The Host header is missing.');
  }

  private async serve(route: CallRoute, call: Call): Promise<void> {
    let answer: Answer | undefined;
    this.calls += 1;
    try {
      answer = await route.serve(call);
    } catch (error) {
      call.problem = toProblem(error, call.id, this.log);
      answer = route.word(call.problem, call);
    }
    this.calls -= 1;
    if (answer) {
      this.send(call, answer);
      return;
    }
    limitAftermath(call);
    const { headersSent, statusCode } = call.response;
    this.watch.answered(call.route, headersSent ? statusCode : CALLER_LEFT, call);
  }

  private send(call: Call, { status, headers, body }: Answer): void {
    if (!call.request.complete || body.length > SMALL_BODY_BYTES) limitAftermath(call);
    if (!this.server.listening) call.response.shouldKeepAlive = false;
    // Node takes a flat list too, which is quicker to make than a merged object.
    const fields = [REQUEST_ID, call.id, 'content-length', `${Buffer.byteLength(body)}`];
    if (headers?.['content-type'] === undefined) fields.push('content-type', 'application/json');
    for (const name in headers) fields.push(name, headers[name] as string);
    call.response.writeHead(status, fields).end(body);
    this.watch.answered(call.route, status, call);
  }
}

export function queryOf({ request }: Call): URLSearchParams {
  return new URLSearchParams(request.url?.split('?')[1]);
}

function routeName({ method = '', url = '' }: IncomingMessage): string {
  const query = url.indexOf('?');
  return `${method} ${query === -1 ? url : url.slice(0, query)}`;
}
