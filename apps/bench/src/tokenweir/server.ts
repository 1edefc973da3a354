import { Client, type Environment, type Replica, startReplica } from '../built.js';
import type { Server } from '../http/contender.js';
import type { Stage } from '../stage.js';
import type { Workload } from '../workload.js';
import { addTenants } from './seed.js';

interface Options {
  readonly flags?: string[];
  readonly env?: Environment;
}

/** In place of the stage's Redis and Postgres. */
export function embeddedIn(folder: string): Environment {
  return { REDIS_URL: undefined, DATABASE_URL: undefined, TOKENWEIR_DATA_DIR: folder };
}

/** The built server, with its default settings but for `options`. */
export async function startOnStage(
  { redis, postgres, profiler }: Stage,
  { flags, env }: Options = {},
): Promise<Replica> {
  const replica = await startReplica(
    { REDIS_URL: redis.url, DATABASE_URL: postgres.url, ...profiler.env, ...env },
    flags,
  );
  profiler.watch(replica.child);
  return replica;
}

export async function startTokenweir(
  stage: Stage,
  workload: Workload,
  options?: Options,
): Promise<Server> {
  await addTenants(stage.postgres, workload);
  const { url, child } = await startOnStage(stage, options);
  const token = await new Client(url).createToken('enforcer');
  return { url, token, pids: [child.pid], stop: () => child.stop() };
}
