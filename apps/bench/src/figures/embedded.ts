import { Client } from '../built.js';
import type { Figure, Sized } from '../figure.js';
import { smallCalls } from '../gateway/callers.js';
import { startGateway } from '../gateway/servers.js';
import { requireAnswers, warmUp } from '../measure.js';
import { scratchFolder } from '../scratch.js';
import { embeddedIn } from '../tokenweir/server.js';

export const figure: Figure<Sized> = {
  unit: 'calls/s',
  cases: [16, 160].map((size) => ({
    label: `embedded mode, billed embeddings on ${size} connections`,
    size,
  })),
  async start(stage, { seconds }) {
    const { url, stop } = await startGateway(stage, embeddedIn(scratchFolder()));
    const client = new Client(url);
    let warm: Promise<unknown> | undefined;
    return {
      stop,
      async read({ size }) {
        await (warm ??= warmUp({ load: (length) => smallCalls(client, size, length) }, 1));
        const load = requireAnswers(await smallCalls(client, size, seconds));
        return load.calls / load.seconds;
      },
    };
  },
};
