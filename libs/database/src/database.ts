import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { PrismaClient } from './generated/client.js';
import { migrate } from './migrate.js';
import type { Watchdog } from './watchdog.js';

const CONNECT_TIMEOUT_MS = 10_000;
const QUERY_TIMEOUT_MS = 60_000;
/** For the statements that calls wait on. */
const PROMPT_TIMEOUT_MS = 5000;
/** Settles, the spill's drain, the change feed and day windows each have one statement in flight. */
const PROMPT_CONNECTIONS = 4;
/** A replica that stalls in a transaction holds the change lock, and with it everyone's billing. */
const IDLE_IN_TRANSACTION = '5s';

/** Prisma, and the pool beneath it for the bulk statements that Prisma cannot write. */
export class Database {
  readonly pool: pg.Pool;
  readonly prisma: PrismaClient;
  private readonly closers: (() => unknown)[] = [];
  /** Apart from the rest, so that slow reports cannot take every connection from the calls. */
  private readonly promptPool: pg.Pool;

  /** The embedded Postgres has no watchdog, and just one connection. */
  constructor(
    config: pg.PoolConfig,
    onError: (error: Error) => void,
    private readonly watchdog?: Watchdog,
  ) {
    // Prisma's adapter writes and reads times as if every session were in UTC.
    let setUp = "SET TIME ZONE 'UTC'";
    if (watchdog) setUp += `; SET idle_in_transaction_session_timeout = '${IDLE_IN_TRANSACTION}'`;
    const newPool = (more?: pg.PoolConfig): pg.Pool =>
      new pg.Pool({
        connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
        query_timeout: QUERY_TIMEOUT_MS,
        // eslint-disable-next-line @typescript-eslint/no-misused-promises -- the pool does await it
        onConnect: (client) => client.query(setUp),
        stream: watchdog?.newSocket,
        ...config,
        ...more,
      })
        .on('error', onError)
        // A connection that is lost while in use fails its query, and must not also end the process.
        .on('connect', (client) => client.on('error', () => undefined));
    this.pool = newPool();
    this.promptPool = watchdog ? newPool({ max: PROMPT_CONNECTIONS }) : this.pool;
    this.prisma = new PrismaClient({
      adapter: new PrismaPg(this.pool),
      transactionOptions: { maxWait: CONNECT_TIMEOUT_MS, timeout: QUERY_TIMEOUT_MS },
    });
  }

  get reachable(): boolean {
    return this.watchdog?.reachable ?? true;
  }

  /** Fails soon if Postgres has stalled. It may be carried out all the same. */
  async queryPromptly<Row extends pg.QueryResultRow>(
    text: string,
    values: unknown[],
  ): Promise<Row[]> {
    const query = { text, values, query_timeout: PROMPT_TIMEOUT_MS };
    return (await this.promptPool.query<Row>(query)).rows;
  }

  migrate(): Promise<void> {
    return migrate(this.pool);
  }

  /** Runs after the pool has closed, in the order given. */
  afterClose(closer: () => unknown): void {
    this.closers.push(closer);
  }

  async close(): Promise<void> {
    await this.prisma.$disconnect();
    for (const pool of new Set([this.pool, this.promptPool])) await pool.end();
    for (const closer of this.closers) await closer();
  }
}
