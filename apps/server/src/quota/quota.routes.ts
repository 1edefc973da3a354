import { Injectable } from '@nestjs/common';
import { retryHeaders } from '#dialects';
import { REFUSAL_STATUS } from '#policy';
import { Authenticator } from '../access/authenticator.js';
import { demand } from '../access/principal.js';
import type { Answer } from '../http/answer.js';
import {
  declaredLength,
  JSON_BODY_LIMIT,
  notJson,
  parseJson,
  readBody,
  SMALL_BODY_BYTES,
} from '../http/body.js';
import type { Call, CallPlane, CallRoute } from '../http/call-plane.js';
import { Capacity, type Lease } from '../http/capacity.js';
import { compileCheck, compileWriter } from '../http/compiled-schema.js';
import { Problem } from '../http/problem.js';
import { problemAnswer } from '../http/problem-answer.js';
import { DecisionApi } from './decision-api.js';
import {
  admitRequest,
  admittedForWriter,
  batchRequest,
  refused,
  settleRequest,
} from './quota.schemas.js';

const JSON_TYPE = /^application\/json\b/i;

@Injectable()
export class QuotaRoutes {
  constructor(
    private readonly api: DecisionApi,
    private readonly authenticator: Authenticator,
    private readonly capacity: Capacity,
  ) {}

  register(plane: CallPlane): void {
    const writeAdmitted = compileWriter(admittedForWriter);
    const writeRefused = compileWriter(refused);

    plane.add(
      'POST',
      '/v1/quota/admit',
      this.route(compileCheck(admitRequest), async (request, call) => {
        const decision = await this.api.admit(request, call);
        if (decision.allowed) return { status: 200, body: writeAdmitted(decision) };
        return {
          status: REFUSAL_STATUS[decision.code],
          headers: retryHeaders(decision),
          body: writeRefused(decision),
        };
      }),
    );

    plane.add(
      'POST',
      '/v1/quota/settle',
      this.route(compileCheck(settleRequest), async (request) => {
        const settled = await this.api.settle(request);
        return settled instanceof Problem
          ? problemAnswer(settled)
          : { status: 200, body: JSON.stringify(settled) };
      }),
    );

    plane.add(
      'POST',
      '/v1/quota/batch',
      this.route(compileCheck(batchRequest), async (request, call) => {
        const { admit, settle } = await this.api.batch(request, call);
        const admits = admit.map((answer) => {
          if ('reservation' in answer) return writeAdmitted(answer);
          return 'requestId' in answer ? writeRefused(answer) : JSON.stringify(answer);
        });
        return {
          status: 200,
          body: `{"admit":[${admits.join()}],"settle":${JSON.stringify(settle)}}`,
        };
      }),
    );
  }

  private route<Request>(
    check: (body: unknown) => Request,
    answer: (request: Request, call: Call) => Promise<Answer>,
  ): CallRoute {
    const { authenticator, capacity } = this;
    const readAndAnswer = (call: Call, lease?: Lease): Promise<Answer> =>
      readBody(call, JSON_BODY_LIMIT, lease).then((bytes) => answer(check(parseJson(bytes)), call));
    return {
      word: problemAnswer,
      async serve(call) {
        const { authorization, 'content-type': type = '' } = call.request.headers;
        // Awaited even if known: by then Node has parsed a body that came along with the headers.
        const caller = await (authenticator.known(authorization) ??
          authenticator.authenticate(authorization));
        call.caller = caller;
        demand(caller, 'quota:decide');
        if (!JSON_TYPE.test(type)) throw notJson();
        return await (declaredLength(call.request) <= SMALL_BODY_BYTES
          ? readAndAnswer(call)
          : capacity.during(call, caller.id, (lease) => readAndAnswer(call, lease)));
      },
    };
  }
}
