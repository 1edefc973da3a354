import { randomInt } from 'node:crypto';

/** Keeps windows, and runs each batch on them as one atomic step. */
export interface Store {
  run(keys: readonly string[], program: readonly number[]): Promise<ArrayLike<number>>;
  /** Keys can share a batch if this is the same for them. */
  partOf(key: string): string;
}

export function randomSeed(): number {
  return randomInt(2 ** 30);
}
