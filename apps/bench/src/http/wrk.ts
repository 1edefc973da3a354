import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import type { Load } from '../contender.js';

/** The compiler does not copy it to dist/. */
const SCRIPT = fileURLToPath(import.meta.resolve('../../src/http/wrk.lua'));

interface Requests {
  readonly url: string;
  readonly token: string;
  /** Sent in turn. */
  readonly bodies: readonly string[];
  readonly connections: number;
  readonly seconds: number;
  readonly headers?: Readonly<Record<string, string>>;
  readonly marker?: string;
}

/** Its faults include every status from 400 up. */
export interface WrkLoad extends Load {
  /** The answers that hold the marker. */
  readonly marked: number;
}

export async function runWrk({
  url,
  token,
  bodies,
  connections,
  seconds,
  headers = {},
  marker,
}: Requests): Promise<WrkLoad> {
  const { stdout } = await execa(
    'wrk',
    [
      '--threads=1',
      `--connections=${connections}`,
      `--duration=${seconds}`,
      '--timeout=10',
      `--header=Authorization: Bearer ${token}`,
      '--header=Content-Type: application/json',
      ...Object.entries(headers).map(([name, value]) => `--header=${name}: ${value}`),
      `--script=${SCRIPT}`,
      url,
    ],
    { input: bodies.join('\n'), lines: true, env: { MARKER: marker } },
  ).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    throw new Error('The HTTP rows need wrk: install it (apt install wrk, brew install wrk).');
  });
  return JSON.parse(stdout.at(-1) as string) as WrkLoad;
}
