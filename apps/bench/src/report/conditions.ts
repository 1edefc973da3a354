import { createRequire } from 'node:module';
import { availableParallelism, cpus, machine, totalmem, type } from 'node:os';
import type { Effort } from '../compare.js';
import type { Stage } from '../stage.js';

/** The packages that peers are made of. */
const PEER_PACKAGES = [
  'rate-limiter-flexible',
  'ioredis',
  'fastify',
  '@nestjs/throttler',
  '@nest-lab/throttler-storage-redis',
  '@portkey-ai/gateway',
  'voyageai',
];

function hardware(): string {
  // Linux names no model for many Arm processors.
  const model = cpus()[0]?.model ?? 'unknown';
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  return `${availableParallelism()} ${machine()} cores (model: ${model}), ${memory}, ${type()}`;
}

async function versions({ redisClient, postgres }: Stage): Promise<string> {
  const redis = /redis_version:(\S+)/.exec(await redisClient.info('server'))?.[1];
  const [row] = await postgres.query<{ server_version: string }>('SHOW server_version');
  const require = createRequire(import.meta.url);
  const nest = require('../../../../node_modules/@nestjs/core/package.json') as { version: string };
  // The manifest pins exact versions.
  const { dependencies } = require('../../package.json') as {
    dependencies: Record<string, string>;
  };
  return [
    ['Node', process.versions.node],
    ['Redis', redis],
    ['Postgres', row?.server_version.split(' ')[0]],
    ['Nest', nest.version],
    ...PEER_PACKAGES.map((name) => [name, dependencies[name]]),
  ]
    .map((words) => words.join(' '))
    .join(', ');
}

/** What a reader needs in order to judge the figures, or repeat them. */
export async function conditions(stage: Stage, { rounds, seconds }: Effort): Promise<string> {
  return [
    `- Figures: medians over the rounds, with \`--rounds ${rounds} --seconds ${seconds}\`.`,
    `- Hardware, shared by the servers and the load generator: ${hardware()}.`,
    `- Versions: ${await versions(stage)}.`,
  ].join('\n');
}
