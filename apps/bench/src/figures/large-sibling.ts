import { Client } from '../built.js';
import type { Case, Figure } from '../figure.js';
import { callingDuring, largeSender, newTenant } from '../gateway/callers.js';
import { image, rerank } from '../gateway/calls.js';
import { startGateway } from '../gateway/servers.js';
import { runWrk } from '../http/wrk.js';
import { requireAnswers, requireFaultless } from '../measure.js';

/** Over 16 KB, so that its parsing is paced too. */
const MODEST = rerank(50);
const LARGE = image(20);
const CONNECTIONS = 4;

interface Beside extends Case {
  /** What the other project of the organization is answered. */
  readonly status?: 200 | 403;
}

export const figure: Figure<Beside> = {
  unit: 'ms',
  cases: [
    { label: `p50 of ${MODEST.name}, alone` },
    { label: `p50 of ${MODEST.name}, beside a sibling's admitted images`, status: 200 },
    { label: `p50 of ${MODEST.name}, beside a sibling's refused images`, status: 403 },
  ],
  async start(stage, { seconds }) {
    const { url, stop } = await startGateway(stage);
    const client = new Client(url);
    return {
      stop,
      async read({ status }) {
        const { key, orgId } = await newTenant(client, MODEST.model);
        const sibling = await newTenant(client, LARGE.model, orgId);
        if (status === 403)
          await client.must('PUT', `/projects/${sibling.id}/rate-limits/${LARGE.model}`, {
            rpm: 0,
          });
        const { path, model, fields } = MODEST;
        const bodies = [JSON.stringify({ model, ...fields() })];
        const sendLarge = largeSender(client, LARGE, sibling.key, status);
        const modest = runWrk({ url: url + path, token: key, bodies, connections: 1, seconds });
        const load = await callingDuring(modest, status ? CONNECTIONS : 0, sendLarge);
        return requireFaultless('Tokenweir', requireAnswers(load)).p50Ms;
      },
    };
  },
};
