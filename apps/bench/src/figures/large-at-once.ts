import { setTimeout as pause } from 'node:timers/promises';
import { Client } from '../built.js';
import { counted } from '../counted.js';
import { type Figure, type Sized, timed } from '../figure.js';
import { callingDuring, largeCaller } from '../gateway/callers.js';
import { image } from '../gateway/calls.js';
import { startGateway } from '../gateway/servers.js';

const LARGE = image(2);

export const figure: Figure<Sized> = {
  unit: 'calls/s',
  cases: [1, 10].map((size) => ({
    label: `large calls, ${LARGE.name}, on ${counted(size, 'connection')}`,
    size,
  })),
  async start(stage, { seconds }) {
    const { url, stop } = await startGateway(stage);
    return {
      stop,
      async read({ size }) {
        const { call, requireBilled } = await largeCaller(new Client(url), LARGE);
        let calls = 0;
        const { ms } = await timed(() =>
          callingDuring(pause(seconds * 1000), size, async () => {
            await call();
            calls += 1;
          }),
        );
        await requireBilled();
        return calls / (ms / 1000);
      },
    };
  },
};
