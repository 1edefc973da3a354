import type { Level } from '#policy';

/** An organization or a project. */
export interface Holder {
  readonly level: Level;
  readonly id: string;
}
