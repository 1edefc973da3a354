import { type Obstacle, SHARED } from '#kernel';
import { explain, type Refusal } from '#policy';
import type { Call } from './call-file.js';
import type { Replay } from './replay.js';

/** The calls of one project that were refused for one reason. */
export interface Refusals extends Pick<Refusal, 'code' | 'level' | 'dimension' | 'limit'> {
  readonly project: string;
  /** The room that the call lacked was guaranteed to other projects. */
  readonly byGuarantees: boolean;
  readonly firstAt: string;
  calls: number;
}

/** A reason does not depend on what the meters hold; only its wording does. */
const UNREAD = { requests: 0, tokens: 0, resetMs: 0 };

/** What became of one project's calls. */
export class ProjectOutcome {
  readonly totals = { calls: 0, admitted: 0, refused: 0, admittedTokens: 0, refusedTokens: 0 };
  private readonly byObstacle = new Map<number, Refusals>();
  readonly refusals: Refusals[] = [];

  constructor(
    readonly project: string,
    readonly replay: Replay,
  ) {}

  add(call: Call, obstacle: Obstacle | undefined): void {
    const { totals } = this;
    const tokens = call.inputTokens + call.outputTokens;
    totals.calls += 1;
    if (obstacle) {
      totals.refused += 1;
      totals.refusedTokens += tokens;
      this.refusalsBy(obstacle, call).calls += 1;
    } else {
      totals.admitted += 1;
      totals.admittedTokens += tokens;
    }
  }

  private refusalsBy(obstacle: Obstacle, { time }: Call): Refusals {
    const { meter, measure, waitMs } = obstacle;
    const kind = 4 * meter + 2 * Number(measure === 'tokens') + Number(waitMs === Infinity);
    let refusals = this.byObstacle.get(kind);
    if (refusals) return refusals;

    const { plans, reserved } = this.replay;
    const { code, level, dimension, limit } = explain(
      { model: '', tokens: reserved, meters: plans },
      obstacle,
      plans.map(() => UNREAD),
    );
    const byGuarantees = plans[meter]?.rule === SHARED;
    // Two meters may stand for one dimension.
    refusals = this.refusals.find(
      (known) =>
        known.code === code &&
        known.level === level &&
        known.dimension === dimension &&
        known.byGuarantees === byGuarantees,
    );
    if (!refusals) {
      const firstAt = new Date(time).toISOString();
      refusals = {
        project: this.project,
        code,
        level,
        dimension,
        limit,
        byGuarantees,
        calls: 0,
        firstAt,
      };
      this.refusals.push(refusals);
    }
    this.byObstacle.set(kind, refusals);
    return refusals;
  }
}
