import { type ChangeLog, type ChangeMark, sharedRuns } from '#database';

const MAX_CHANGES_PER_POLL = 1000;
const MAX_TRACKED_ORGS = 100_000;
const EMPTY_LOG: ChangeMark = { version: '0', at: '', orgId: null };

/**
 * Follows the change log, and says whether something read earlier may have changed since. Time here
 * is a tick that rises with each poll that finds changes. A reader notes the tick before it reads,
 * so a race with a change errs toward reading again.
 */
export class ChangeFeed {
  tick = 0;
  /** Hears of each new tick, once its changes hold. */
  onTick: (() => void) | undefined;
  private lastSeen: ChangeMark | undefined;
  private readonly changedAt = new Map<string, number>();
  private allChangedAt = 0;
  /** When this resolves, every change that was committed before the call holds here. */
  readonly catchUp = sharedRuns(() => this.poll());

  constructor(
    private readonly log: ChangeLog,
    private readonly reloadCatalogue: () => Promise<void>,
  ) {}

  get newestVersion(): number {
    return Number(this.lastSeen?.version ?? 0);
  }

  changedSince(tick: number, orgId: string | null): boolean {
    return tick < this.allChangedAt || (orgId !== null && tick < (this.changedAt.get(orgId) ?? 0));
  }

  private async poll(): Promise<void> {
    const marks = await this.log.newest(this.lastSeen?.version ?? '0', MAX_CHANGES_PER_POLL);
    const newest = marks[0] ?? EMPTY_LOG;
    if (this.isLastSeen(newest)) return;
    // Without the last change seen there is a gap: too many changes at once, or a restored database.
    const unbroken = this.isLastSeen(marks.pop());
    const touchesAll =
      !unbroken ||
      marks.some(({ orgId }) => orgId === null) ||
      this.changedAt.size >= MAX_TRACKED_ORGS;
    if (touchesAll) await this.reloadCatalogue();

    this.lastSeen = newest;
    this.tick += 1;
    if (touchesAll) {
      this.changedAt.clear();
      this.allChangedAt = this.tick;
    } else {
      for (const { orgId } of marks) this.changedAt.set(orgId as string, this.tick);
    }
    this.onTick?.();
  }

  private isLastSeen(mark: ChangeMark | undefined): boolean {
    const { lastSeen } = this;
    return lastSeen !== undefined && mark?.version === lastSeen.version && mark.at === lastSeen.at;
  }
}
