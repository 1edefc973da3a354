import type { Contender } from './contender.js';
import type { Stage } from './stage.js';
import { type Limits, makeWorkload, TOKENS_PER_CALL } from './workload.js';

const ROOM = 20;
const CALLS = 5 * ROOM;

const SMALL_LIMITS: Limits = {
  orgRpm: ROOM,
  orgTpm: ROOM * TOKENS_PER_CALL,
  projectRpm: ROOM,
  projectTpm: ROOM * TOKENS_PER_CALL,
};

const checked = new Map<Contender['start'], string>();

/**
 * Lowers one limit at a time, since a side that skipped any of them would look faster. Gives
 * admitted / limit over all of them, which is remembered for a side that is in several rows.
 */
export async function checkEnforcement(contender: Contender, stage: Stage): Promise<string> {
  const { start, enforces = Object.keys(SMALL_LIMITS) as (keyof Limits)[] } = contender;
  if (enforces.length === 0) return 'no limit';
  const known = checked.get(start);
  if (known) return known;
  let total = 0;
  for (const name of enforces) {
    const running = await start(stage, makeWorkload(1, { [name]: SMALL_LIMITS[name] }));
    const admitted = await running.countAdmitted(CALLS).finally(() => running.stop());
    if (admitted !== ROOM) {
      throw new Error(`${contender.name} admitted ${admitted} calls where ${name} allows ${ROOM}.`);
    }
    total += admitted;
  }
  const result = `${total} / ${enforces.length * ROOM}`;
  checked.set(start, result);
  return result;
}
