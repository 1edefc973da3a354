/** Time that moves only when told to. */
export class VirtualClock {
  private readonly timers = new Set<{ at: number; callback: () => void }>();

  constructor(public time = Date.UTC(2030, 0, 15, 12)) {}

  readonly now = (): number => this.time;

  readonly after = (ms: number, callback: () => void): (() => void) => {
    const timer = { at: this.time + ms, callback };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  };

  /** Until the next timer is due; `Infinity` if none is set. */
  get nextTimerMs(): number {
    return Math.min(...[...this.timers].map(({ at }) => at - this.time));
  }

  /** The timers that it passes fire in order, all at the new time. */
  advance(ms: number): void {
    this.time += ms;
    const due = [...this.timers].filter(({ at }) => at <= this.time).sort((a, b) => a.at - b.at);
    for (const timer of due) if (this.timers.delete(timer)) timer.callback();
  }
}
