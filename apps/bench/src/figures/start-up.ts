import { Client } from '../built.js';
import { counted } from '../counted.js';
import { type Case, type Figure, timed } from '../figure.js';
import { requireEqual } from '../ledger/require-equal.js';
import { rssMb } from '../measure.js';
import { scratchFolder } from '../scratch.js';
import { seed } from '../tokenweir/seed.js';
import { embeddedIn, startOnStage } from '../tokenweir/server.js';
import { makeWorkload } from '../workload.js';

const STARTS = [
  ...[1000, 10_000].map((orgs) => ({ name: counted(orgs, 'org'), orgs })),
  { name: 'embedded, on an empty folder', isLong: true },
];

export const figure: Figure<Case & { readonly orgs?: number }> = {
  unit: 'ms',
  cases: STARTS.flatMap((start) => [
    { ...start, label: `start-up time, ${start.name}` },
    { ...start, label: `start-up RSS, ${start.name}`, unit: 'MB', isLong: true },
  ]),
  start(stage) {
    let seeded: number | undefined;
    return Promise.resolve({
      stop: () => Promise.resolve(),
      async read({ orgs, unit }) {
        if (orgs && orgs !== seeded) await seed(stage.postgres, makeWorkload((seeded = orgs)));
        const env = orgs ? {} : embeddedIn(scratchFolder());
        const { ms, result } = await timed(() => startOnStage(stage, { env }));
        try {
          requireEqual(
            'readiness',
            (await new Client(result.url).send('GET', '/readyz')).status,
            200,
          );
          return unit === 'MB' ? await rssMb([result.child.pid]) : ms;
        } finally {
          await result.child.stop();
        }
      },
    });
  },
};
