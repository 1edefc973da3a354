import { Cluster, Redis, type RedisOptions } from 'ioredis';

export type RedisClient = Redis | Cluster;

export interface Node {
  readonly host: string;
  readonly port: number;
}

export interface Login {
  readonly username?: string;
  readonly password?: string;
}

/** Where Redis is: one server, a cluster, or the master that sentinels name. */
export type RedisAddress = Login & { readonly tls?: boolean } & (
    | { readonly url: string }
    | { readonly clusterNodes: Node[] }
    | { readonly sentinels: Node[]; readonly name: string; readonly sentinelLogin?: Login }
  );

/** Short and even, so that all replicas are back at about the same time. */
const RECONNECT_MS = 100;

const CONNECTION = {
  // A resent script would charge twice.
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  commandTimeout: 2000,
  connectTimeout: 2000,
  // A host that vanishes closes no connection.
  socketTimeout: 5000,
  disconnectTimeout: RECONNECT_MS,
} satisfies RedisOptions;

function createClient(address: RedisAddress): RedisClient {
  const { username, password } = address;
  const tls = address.tls ? {} : undefined;
  const connection = { ...CONNECTION, username, password, tls };
  if ('clusterNodes' in address) {
    return new Cluster(address.clusterNodes, {
      lazyConnect: true,
      redisOptions: connection,
      clusterRetryStrategy: () => RECONNECT_MS,
      slotsRefreshInterval: 5000,
      slotsRefreshTimeout: 500,
      // A command whose connection closed may have run. One that got TRYAGAIN, in a migration, has not.
      retryDelayOnFailover: 0,
      retryDelayOnClusterDown: 0,
      retryDelayOnTryAgain: 10,
    });
  }
  const single = {
    ...connection,
    lazyConnect: true,
    enableOfflineQueue: false,
    retryStrategy: () => RECONNECT_MS,
    // The master has become a replica.
    reconnectOnError: ({ message }) => message.includes('READONLY'),
  } satisfies RedisOptions;
  if ('url' in address) return new Redis(address.url, single);
  return new Redis({
    ...single,
    sentinels: address.sentinels,
    name: address.name,
    sentinelUsername: address.sentinelLogin?.username,
    sentinelPassword: address.sentinelLogin?.password,
    sentinelTLS: tls,
    enableTLSForSentinelMode: address.tls,
    sentinelCommandTimeout: 500,
    sentinelRetryStrategy: () => RECONNECT_MS,
    sentinelReconnectStrategy: () => 1000,
    failoverDetector: true,
  });
}

/** Fails if the first attempt does. From then on the client reconnects by itself. */
export async function connectRedis(address: RedisAddress): Promise<RedisClient> {
  const redis = createClient(address);
  // `connect` rejects with "Connection is closed", or with sentinels never; the reason is an event.
  // Later ones need no listener of their own, since the commands that they fail tell of them.
  let nodeError: Error | undefined;
  redis.on('node error', (error: Error) => (nodeError ??= error));
  const failed = new Promise<never>((_resolve, reject) => redis.on('error', reject));
  try {
    await Promise.race([failed, redis.connect()]);
    return redis;
  } catch (error) {
    redis.disconnect();
    throw nodeError ?? error;
  }
}
