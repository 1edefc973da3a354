import { median } from 'simple-statistics';
import { Client, type Reply, Usd } from '../built.js';
import { type Case, type Figure, timed } from '../figure.js';
import { requireEqual } from '../ledger/require-equal.js';
import { DAYS, foldYear, HOURS, KEYS, PROJECTS, type Year, YEAR } from '../ledger/year.js';
import { startOnStage } from '../tokenweir/server.js';

const CALLS_PER_ROUND = 3;

interface Ask extends Case {
  readonly of: keyof Year;
  readonly query: string;
  readonly items: number;
}

function ask(of: keyof Year, groupBy: string, items: number, format = 'json'): Ask {
  const label = `report, ${of}, by ${groupBy}, ${format.toUpperCase()}`;
  return { label, of, items, query: `${YEAR}&groupBy=${groupBy}&format=${format}` };
}

type Item = Record<string, string | number | undefined>;

/** No field of these reports needs quotes. */
function itemsOf({ body, text }: Reply<{ items: Item[] } | undefined>): Item[] {
  if (body) return body.items;
  const [head = [], ...lines] = text
    .trim()
    .split('\n')
    .map((line) => line.split(','));
  return lines.map((cells) => Object.fromEntries(head.map((name, at) => [name, cells[at]])));
}

export const figure: Figure<Ask> = {
  unit: 'ms',
  target: { under: 200 },
  cases: [
    ask('org', 'model', 1),
    ask('org', 'project', PROJECTS),
    ask('org', 'key', KEYS),
    ask('org', 'month', 12),
    ask('org', 'day', DAYS),
    ask('org', 'hour', HOURS),
    ask('org', 'key,day', KEYS * DAYS),
    ask('org', 'key', KEYS, 'csv'),
    ask('org', 'hour', HOURS, 'csv'),
    ask('project', 'key', KEYS / PROJECTS),
    ask('operator', 'org', 1),
  ],
  async start(stage) {
    const year = await foldYear(stage.postgres);
    const { url, child } = await startOnStage(stage);
    const client = new Client(url);
    return {
      stop: () => child.stop(),
      async read({ of, query, items }) {
        const { path, totals } = year[of];
        const times: number[] = [];
        for (let call = 0; call < CALLS_PER_ROUND; call++) {
          const { ms, result } = await timed(() =>
            client.admin<{ items: Item[] }>('GET', `${path}?${query}`),
          );
          requireEqual('the status', result.status, 200);
          const got = itemsOf(result);
          const sums = Object.keys(totals).map((field) => [
            field,
            got.reduce((sum, item) => sum.add(item[field] ?? NaN), new Usd(0)).toFixed(),
          ]);
          requireEqual('the report', [got.length, Object.fromEntries(sums)], [items, totals]);
          times.push(ms);
        }
        return median(times);
      },
    };
  },
};
