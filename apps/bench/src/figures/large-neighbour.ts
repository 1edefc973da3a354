import { Client } from '../built.js';
import type { Case, Figure } from '../figure.js';
import { largeCaller, smallCalls } from '../gateway/callers.js';
import { image, type LargeCall, rerank, texts } from '../gateway/calls.js';
import { startGateway } from '../gateway/servers.js';
import { requireAnswers, warmUp } from '../measure.js';

export const figure: Figure<Case & { readonly large?: LargeCall }> = {
  unit: 'ms',
  cases: [
    { label: 'p99 of small calls, alone' },
    ...[texts(1000), rerank(1000), image(20)].map((large) => ({
      label: `p99 of small calls, beside ${large.name}`,
      large,
    })),
  ],
  async start(stage, { seconds }) {
    const { url, stop } = await startGateway(stage);
    const client = new Client(url);
    let warm: Promise<unknown> | undefined;
    return {
      stop,
      async read({ large }) {
        await (warm ??= warmUp({ load: (length) => smallCalls(client, 64, length) }, 1));
        const neighbour = large && (await largeCaller(client, large));
        let isOver = false;
        const callUntilOver = async (): Promise<void> => {
          while (neighbour && !isOver) await neighbour.call();
        };
        const [load] = await Promise.all([
          smallCalls(client, 1, seconds).finally(() => (isOver = true)),
          callUntilOver(),
        ]);
        await neighbour?.requireBilled();
        return requireAnswers(load).p99Ms;
      },
    };
  },
};
