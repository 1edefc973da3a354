import { Injectable } from '@nestjs/common';
import {
  ANTHROPIC_ROUTES,
  AZURE_ROUTES,
  type Dialect,
  LIMITS_HEADER,
  OPENAI,
  OPENAI_PREFIX,
  OPENAI_ROUTES,
  type ResponseHeaders,
  type Route,
  VOYAGE,
  VOYAGE_ROUTES,
  wordRefusal,
} from '#dialects';
import { Settles } from '#ledger';
import type { Refusal } from '#policy';
import { Directory } from '../directory/directory.js';
import type { KeyRecord } from '../directory/key-record.js';
import type { Answer } from '../http/answer.js';
import { readBody, SMALL_BODY_BYTES } from '../http/body.js';
import { type Call, type CallPlane, type CallRoute, queryOf } from '../http/call-plane.js';
import { Capacity, type Lease } from '../http/capacity.js';
import { databaseAway } from '../http/problem.js';
import { QuotaService } from '../quota/quota.service.js';
import { Clock } from '../startup/runtime.js';
import { Settings } from '../startup/settings.js';
import { maxWaitOf } from '../waiting/max-wait.js';
import { hasLeft } from '../waiting/waiter.js';
import { dialectProblem } from './dialect-problem.js';
import { GatewayService } from './gateway.service.js';
import { KeyLimits } from './key-limits.js';
import { Pacer } from './pacer.js';

export const GATEWAY_ROUTES = [
  ...VOYAGE_ROUTES,
  ...OPENAI_ROUTES,
  ...AZURE_ROUTES,
  ...ANTHROPIC_ROUTES,
];

type Served = Answer | Refusal | undefined;

function uncached(body: object): Answer {
  return { status: 200, headers: { 'cache-control': 'no-store' }, body: JSON.stringify(body) };
}

@Injectable()
export class GatewayRoutes {
  constructor(
    private readonly gateway: GatewayService,
    private readonly limits: KeyLimits,
    private readonly quota: QuotaService,
    private readonly directory: Directory,
    private readonly capacity: Capacity,
    private readonly pacer: Pacer,
    private readonly settles: Settles,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  register(plane: CallPlane): void {
    for (const route of GATEWAY_ROUTES) {
      plane.add(
        'POST',
        route.prefix + route.path,
        this.forKeys(
          route.dialect,
          (call, key, lease) => this.serve(route, call, key, lease),
          route.dialect === VOYAGE ? { [LIMITS_HEADER]: 'limits' } : undefined,
        ),
      );
    }
    plane.add(
      'GET',
      `${OPENAI_PREFIX}/models`,
      this.forKeys(OPENAI, (_call, key) => uncached(this.limits.openAiModels(key))),
    );
    plane.add(
      'GET',
      '/v1/limits',
      this.forKeys(VOYAGE, async (call, key) => {
        const limits = await this.limits.of(key, queryOf(call).get('model'));
        return 'allowed' in limits ? limits : uncached(limits);
      }),
    );
  }

  /** The key is checked before the body is read, so that a stranger cannot make the server hold a large one. */
  private forKeys(
    dialect: Dialect,
    serve: (call: Call, key: KeyRecord, lease: Lease) => Served | Promise<Served>,
    ownHeaders?: ResponseHeaders,
  ): CallRoute {
    return {
      word: (problem, { id }) => dialectProblem(dialect, problem, id),
      serve: async (call) => {
        const key = await this.keyOf(dialect, call);
        if (!('allowed' in key)) call.caller = key;
        const served =
          'allowed' in key
            ? key
            : await this.capacity.during(call, key.orgId, async (lease) => serve(call, key, lease));
        const answer =
          served && 'allowed' in served
            ? wordRefusal(dialect, served, call.id, this.clock.now())
            : served;
        return answer && ownHeaders
          ? { ...answer, headers: { ...answer.headers, ...ownHeaders } }
          : answer;
      },
    };
  }

  private async serve(
    route: Route,
    call: Call,
    { orgId }: KeyRecord,
    lease: Lease,
  ): Promise<Served> {
    const maxWaitMs = maxWaitOf(call.request.headers);
    this.requireStorage();
    const bytes = await readBody(call, this.settings.bodyLimitBytes, lease);
    if (bytes.length > SMALL_BODY_BYTES) {
      await this.pacer.turn(orgId, () => hasLeft(call));
      if (hasLeft(call)) return undefined;
    }
    // Found again: the key may have been revoked while the body arrived.
    const key = await this.keyOf(route.dialect, call);
    if ('allowed' in key) return key;
    const keyAfterWait = (): Promise<KeyRecord | Refusal> => {
      this.requireStorage();
      return this.keyOf(route.dialect, call);
    };
    return this.gateway.serve(call, route, key, { bytes, lease, maxWaitMs, keyAfterWait });
  }

  /** The upstream would be paid for an answer that could be neither billed nor handed over. */
  private requireStorage(): void {
    if (!this.settles.canStore) throw databaseAway();
  }

  private async keyOf(
    dialect: Dialect,
    { id, request: { headers } }: Call,
  ): Promise<KeyRecord | Refusal> {
    const { keys, catalogue } = this.directory;
    const secret = dialect.keyOf(headers);
    return this.quota.authorize(await keys.find(secret), id, catalogue.scopeAt(headers.host ?? ''));
  }
}
