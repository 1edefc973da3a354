/** Prisma's: an unreachable server, a timeout, a closed connection, a spent pool. */
const PRISMA_CODES = /^P(1001|1002|1008|1017|2024|2028|2037)$/;
/** Node's for the network, and Postgres's for a broken connection, a shutdown, a lack of room and a standby. */
const DRIVER_CODES =
  /^(E(CONN\w+|PIPE|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH|TIMEDOUT)|08\w{3}|57P0\d|53[123]00|25006)$/;
/** node-postgres gives these no code, and Prisma passes on only the words of Postgres's. */
const DRIVER_WORDS =
  /connection terminated|connection error|trying to connect|query read timeout|terminating connection|database system is|not currently accepting connections/i;

/** Whether an error means that Postgres is away, not that a query was wrong. */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { code = '', message } = error as NodeJS.ErrnoException;
  return PRISMA_CODES.test(code) || DRIVER_CODES.test(code) || DRIVER_WORDS.test(message);
}
