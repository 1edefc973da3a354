import { median } from 'simple-statistics';
import { Client } from '../built.js';
import { type Case, type Figure, timed } from '../figure.js';
import { largeCaller } from '../gateway/callers.js';
import { image, type LargeCall, rerank, texts } from '../gateway/calls.js';
import { startGateway } from '../gateway/servers.js';

const CALLS_PER_ROUND = 5;

export const figure: Figure<Case & LargeCall> = {
  unit: 'ms',
  cases: [texts(100), texts(1000), rerank(100), rerank(1000), image(2), image(20)].map((call) => ({
    ...call,
    label: `large call, ${call.name}`,
  })),
  async start(stage) {
    const { url, stop } = await startGateway(stage);
    return {
      stop,
      async read(large) {
        const { call, requireBilled } = await largeCaller(new Client(url), large);
        const times: number[] = [];
        while (times.length < CALLS_PER_ROUND) times.push((await timed(call)).ms);
        await requireBilled();
        return median(times);
      },
    };
  },
};
