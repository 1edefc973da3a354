import { InvalidArgumentError, program } from 'commander';
import { compare, type Comparison, type Effort } from './compare.js';
import { type Figure, findFigures, takeReadings } from './figure.js';
import { conditions } from './report/conditions.js';
import { figureTable } from './report/figure-table.js';
import { sharedKeyTable } from './report/shared-key-table.js';
import { resultTable } from './report/table.js';
import { findRows, labelOf, type Row } from './row.js';
import { runSharedKey, SHARED_KEY } from './shared-key/run.js';
import { startStage } from './stage.js';
import { isVoid, orVoid, type Void } from './void.js';

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, 1 or more.');
}

interface Choice {
  readonly tables: Row[][];
  readonly figures: Figure[];
}

async function choose(filters: readonly string[]): Promise<Choice> {
  const [tables, figures] = await Promise.all([findRows(), findFigures()]);
  const labels = [
    ...tables.flat().map(labelOf),
    ...figures.flatMap(({ cases }) => cases.map(({ label }) => label)),
  ];
  const idle = filters.find(
    (filter) => filter !== SHARED_KEY && !labels.some((label) => label.includes(filter)),
  );
  if (idle !== undefined)
    throw new Error(
      `No row matches "${idle}". The rows are:\n${[...labels, SHARED_KEY].join('\n')}`,
    );
  const isChosen = (label: string): boolean =>
    filters.length === 0 || filters.some((filter) => label.includes(filter));
  return {
    tables: tables
      .map((rows) => rows.filter((row) => isChosen(labelOf(row))))
      .filter((rows) => rows.length > 0),
    figures: figures
      .map((figure) => ({ ...figure, cases: figure.cases.filter(({ label }) => isChosen(label)) }))
      .filter(({ cases }) => cases.length > 0),
  };
}

/** Progress goes to standard error, so that standard output is only the Markdown. */
async function bench(
  filters: string[],
  { profile, ...effort }: Effort & { profile?: string },
): Promise<void> {
  const { tables, figures } = await choose(filters);
  const stage = await startStage(profile);
  // By default a signal would skip the clean-up, and leave Postgres's folder behind.
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.on(signal, () => void stage.stop().finally(() => process.exit(1)));
  }
  try {
    console.log(await conditions(stage, effort));
    for (const rows of tables) {
      const comparisons: (Comparison | Void)[] = [];
      for (const row of rows)
        comparisons.push(await orVoid(labelOf(row), () => compare(row, stage, effort)));
      console.log(`\n${resultTable(comparisons)}`);
    }
    for (const figure of figures) {
      const label = figure.cases.map((each) => each.label).join('; ');
      const readings = await orVoid(label, () => takeReadings(figure, stage, effort));
      console.log(`\n${figureTable(isVoid(readings) ? [readings] : readings)}`);
    }
    if (filters.includes(SHARED_KEY)) console.log(`\n${sharedKeyTable(await runSharedKey(stage))}`);
    console.error(`\nIt took ${(process.uptime() / 60).toFixed(1)} minutes.`);
  } finally {
    await stage.stop();
  }
}

await program
  .name('npm run bench --')
  .description(
    'Runs Tokenweir and its peers in turn, then the ledger and the client, on a Redis and a Postgres of its own.',
  )
  .argument(
    '[filters...]',
    `only the rows whose label holds one of these, such as "admit" or "gateway"; "${SHARED_KEY}" runs only if named`,
  )
  .option('--rounds <count>', 'runs of each side', count, 3)
  .option('--seconds <count>', 'length of a run, after its warm-up', count, 2)
  .option('--profile <folder>', "write a CPU profile of Tokenweir's server for each measured run")
  .action(bench)
  .parseAsync()
  .catch((error: unknown) => program.error(error instanceof Error ? error.message : String(error)));
