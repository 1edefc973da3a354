import { resolve } from 'node:path';
import { z } from 'zod';
import { CommandError } from '../cli/command-error.js';
import type { Node, RedisAddress } from '#counters';

/** Stops start-up with one line. It names the variable and never shows a value, which may be secret. */
export class SettingError extends CommandError {
  constructor(variable: string, problem: string) {
    super(`${variable} ${problem.replace(/\s+/g, ' ')}`);
  }
}

export interface UpstreamSetting {
  readonly url: string;
  readonly key: string | undefined;
}

export interface WebhookSetting {
  readonly url: string;
  readonly secret: string;
}

export interface RedisSetting {
  /** The one that names its servers. */
  readonly variable: string;
  readonly address: RedisAddress;
}

export abstract class Settings {
  abstract readonly host: string;
  abstract readonly port: number;
  abstract readonly databaseUrl: string | undefined;
  abstract readonly redis: RedisSetting | undefined;
  abstract readonly whenRedisDown: 'local' | 'refuse';
  abstract readonly maxSpilled: number;
  abstract readonly dataDir: string;
  abstract readonly adminToken: string | undefined;
  abstract readonly bodyLimitBytes: number;
  abstract readonly bufferBytes: number;
  abstract readonly upstreamTimeoutMs: number;
  abstract readonly logLevel: string;
  abstract readonly webhook: WebhookSetting | undefined;
  /** By the name of the variable that holds the URL. */
  abstract readonly upstreams: ReadonlyMap<string, UpstreamSetting>;
}

type Environment = Readonly<Record<string, string | undefined>>;

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
const HEADER_SAFE = /^[\x21-\x7e]+$/;

function wholeNumber(min: number, max: number): z.ZodType<number> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z
    .string()
    .regex(/^\d+$/, error)
    .transform(Number)
    .pipe(z.number().min(min, error).max(max, error));
}

function url(protocol: RegExp, example: string): z.ZodURL {
  return z.url({ protocol, abort: true, error: `must be a URL such as ${example}` });
}

const credential = z.string().regex(HEADER_SAFE, 'must be printable ASCII without spaces');

const upstreamUrl = url(/^https?$/, 'https://ai.mongodb.com/v1').refine((text) => {
  const { username, password, search, hash } = new URL(text);
  return !(username || password || search || hash);
}, 'must be a base URL, without credentials or a query');

/** Standard Webhooks asks for 24 to 64 random bytes. */
const webhookSecret = z
  .string()
  .transform((text) => text.replace(/^whsec_/, ''))
  .pipe(
    z
      .base64('must be base64')
      .min(32, 'must hold 24 bytes or more: try "whsec_$(openssl rand -base64 32)"'),
  );

const nodes = z
  .string()
  .transform((text) =>
    text.split(',').map((node) => /^\s*\[?([^\s@/[\]]+)\]?:(\d{1,5})\s*$/.exec(node)),
  )
  .refine(
    (found) => found.every((match) => match && Number(match[2]) <= 65_535),
    'must be a list such as host:6379,host:6380',
  )
  .transform((found): Node[] =>
    found.map((match) => ({ host: match?.[1] ?? '', port: Number(match?.[2]) })),
  );

type Read = <Value>(variable: string, schema: z.ZodType<Value>) => Value | undefined;

function readRedis(read: Read): RedisSetting | undefined {
  const text = (variable: string): string | undefined => read(variable, z.string());
  const [variable, other] = ['REDIS_URL', 'REDIS_CLUSTER_NODES', 'REDIS_SENTINELS'].filter(text);
  if (other) throw new SettingError(other, `cannot be set along with ${variable as string}`);
  const name = text('REDIS_SENTINEL_NAME');
  if (!name !== (variable !== 'REDIS_SENTINELS'))
    throw new SettingError('REDIS_SENTINEL_NAME', 'and REDIS_SENTINELS must be set together');
  if (!variable) return undefined;

  const access = {
    username: text('REDIS_USERNAME'),
    password: text('REDIS_PASSWORD'),
    tls: read('REDIS_TLS', z.stringbool('must be true or false')),
  };
  if (variable === 'REDIS_URL')
    return {
      variable,
      address: { ...access, url: read(variable, url(/^rediss?$/, 'redis://host:6379')) as string },
    };
  const servers = read(variable, nodes) as Node[];
  if (!name) return { variable, address: { ...access, clusterNodes: servers } };
  const sentinelLogin = {
    username: text('REDIS_SENTINEL_USERNAME'),
    password: text('REDIS_SENTINEL_PASSWORD'),
  };
  return { variable, address: { ...access, sentinels: servers, name, sentinelLogin } };
}

export function readSettings(environment: Environment): Settings {
  // Compose files and shells often pass a variable that is not set as an empty one.
  const env = Object.fromEntries(Object.entries(environment).filter(([, value]) => value));
  const read: Read = (variable, schema) => {
    const result = schema.optional().safeParse(env[variable]);
    if (result.success) return result.data;
    throw new SettingError(variable, result.error.issues[0]?.message ?? 'is not valid');
  };

  const upstreams = new Map<string, UpstreamSetting>();
  for (const variable of Object.keys(env)) {
    const prefix = /^(TOKENWEIR_UPSTREAM_.+)_(URL|KEY)$/.exec(variable)?.[1];
    if (!prefix) continue;
    if (prefix !== prefix.toUpperCase()) throw new SettingError(variable, 'must be in upper case');
    const address = read(`${prefix}_URL`, upstreamUrl);
    if (!address) throw new SettingError(`${prefix}_URL`, `must be set along with ${variable}`);
    upstreams.set(`${prefix}_URL`, { url: address, key: read(`${prefix}_KEY`, credential) });
  }

  const webhookUrl = read(
    'TOKENWEIR_WEBHOOK_URL',
    url(/^https?$/, 'https://example.com/hooks').refine(
      (text) => !new URL(text).username && !new URL(text).password,
      'must hold no credentials: messages are signed instead',
    ),
  );
  const secret = read('TOKENWEIR_WEBHOOK_SECRET', webhookSecret);
  if (webhookUrl && !secret)
    throw new SettingError(
      'TOKENWEIR_WEBHOOK_SECRET',
      'must be set along with TOKENWEIR_WEBHOOK_URL',
    );

  const bodyLimitMb = read('TOKENWEIR_BODY_LIMIT_MB', wholeNumber(1, 500)) ?? 32;
  // With less, the largest body and its amended copy would not fit in one organization's share.
  const leastBufferMb = 4 * bodyLimitMb;
  const bufferMb = read('TOKENWEIR_BUFFER_MB', wholeNumber(leastBufferMb, 1_000_000));

  return {
    webhook: webhookUrl && secret ? { url: webhookUrl, secret } : undefined,
    host: env.HOST ?? '127.0.0.1',
    port: read('PORT', wholeNumber(0, 65_535)) ?? 8080,
    databaseUrl: read(
      'DATABASE_URL',
      url(/^postgres(ql)?$/, 'postgres://user:password@host:5432/tokenweir'),
    ),
    redis: readRedis(read),
    whenRedisDown:
      read('TOKENWEIR_WHEN_REDIS_DOWN', z.enum(['local', 'refuse'], 'must be local or refuse')) ??
      'local',
    maxSpilled: read('TOKENWEIR_SPILL_LIMIT', wholeNumber(0, 1e9)) ?? 1_000_000,
    dataDir: resolve(env.TOKENWEIR_DATA_DIR ?? '.tokenweir'),
    adminToken: read('TOKENWEIR_ADMIN_TOKEN', credential.min(24, 'must be 24 characters or more')),
    bodyLimitBytes: bodyLimitMb * 2 ** 20,
    bufferBytes: (bufferMb ?? Math.max(1024, leastBufferMb)) * 2 ** 20,
    upstreamTimeoutMs: read('TOKENWEIR_UPSTREAM_TIMEOUT_MS', wholeNumber(1, 1_800_000)) ?? 600_000,
    logLevel:
      read('TOKENWEIR_LOG_LEVEL', z.enum(LOG_LEVELS, `must be one of ${LOG_LEVELS.join(', ')}`)) ??
      'info',
    upstreams,
  };
}

export function upstreamVariable(upstream: string, scope: string, part: 'URL' | 'KEY'): string {
  const name = scope ? `${upstream}__${scope}` : upstream;
  return `TOKENWEIR_UPSTREAM_${name.toUpperCase().replaceAll('-', '_')}_${part}`;
}

/** Runs a step of start-up whose failure comes down to one setting. */
export async function blame<Result>(
  variable: string,
  step: () => Promise<Result>,
): Promise<Result> {
  try {
    return await step();
  } catch (error) {
    // A host with several addresses fails with one error for each, and no message of its own.
    const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
    throw new SettingError(
      variable,
      `cannot be used: ${cause instanceof Error ? cause.message : String(cause)}`,
    );
  }
}
