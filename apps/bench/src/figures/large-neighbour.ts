import { Client } from '../built.js';
import type { Case, Figure } from '../figure.js';
import { callingDuring, largeCaller, smallCalls } from '../gateway/callers.js';
import { image, type LargeCall, rerank, texts } from '../gateway/calls.js';
import { startGateway } from '../gateway/servers.js';
import { requireAnswers, warmUp } from '../measure.js';

interface Beside extends Case {
  readonly large?: LargeCall;
  /** The machine is as busy, but the two share no process. So it shows what the server is not to blame for. */
  readonly isApart?: boolean;
}

export const figure: Figure<Beside> = {
  unit: 'ms',
  cases: [
    { label: 'p99 of small calls, alone' },
    ...[texts(1000), rerank(1000), image(20)].flatMap((large) => [
      { label: `p99 of small calls, beside ${large.name}`, large },
      { label: `p99 of small calls, with ${large.name} on another replica`, large, isApart: true },
    ]),
  ],
  async start(stage, { seconds }) {
    const [own, other] = [await startGateway(stage), await startGateway(stage)];
    const client = new Client(own.url);
    let warm: Promise<unknown> | undefined;
    return {
      stop: () => Promise.all([own.stop(), other.stop()]),
      async read({ large, isApart }) {
        await (warm ??= warmUp({ load: (length) => smallCalls(client, 64, length) }, 1));
        const neighbour =
          large && (await largeCaller(isApart ? new Client(other.url) : client, large));
        const small = smallCalls(client, 1, seconds);
        const load = await (neighbour ? callingDuring(small, 1, neighbour.call) : small);
        await neighbour?.requireBilled();
        return requireAnswers(load).p99Ms;
      },
    };
  },
};
