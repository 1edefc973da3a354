import { setImmediate as nextTurn } from 'node:timers/promises';
import { TimeShare } from './time-share.js';

export interface Payer {
  readonly orgId: string;
  readonly projectId: string;
}

/**
 * Shares out the time for parsing bodies. A project has one place in its organization's queue, and
 * waits off its refused bodies outside it, so that they hold up none of the others.
 */
export class Pacer {
  private readonly organizations = new TimeShare(1 / 2);
  private readonly refusedProjects = new TimeShare(1 / 20);

  /** Resolves with nothing if the caller left before the work began. */
  turn<Done extends { readonly tookMs: number }>(
    { orgId, projectId }: Payer,
    hasLeft: () => boolean,
    work: () => Done | Promise<Done>,
  ): Promise<Done | undefined> {
    const { organizations, refusedProjects } = this;
    return refusedProjects.turn(projectId, hasLeft, () =>
      organizations.turn(orgId, hasLeft, async () => {
        // Other calls get the event loop between two bodies.
        await nextTurn();
        const done = await work();
        organizations.charge(orgId, done.tookMs);
        return done;
      }),
    );
  }

  noteRefused({ projectId }: Payer, tookMs: number): void {
    this.refusedProjects.charge(projectId, tookMs);
  }
}
