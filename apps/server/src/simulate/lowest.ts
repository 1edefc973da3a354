import {
  type Catalogue,
  type Dimension,
  type Limits,
  MAX_AMOUNT,
  type MeterPlan,
  type Model,
  planMeters,
  PROFILE_DATA,
} from '#policy';
import { guessForBucket, guessForWindow } from './guess.js';
import { Replay } from './replay.js';
import type { SortedCalls } from './sorted-calls.js';

/** Under this RPM a prorated meter has a longer span, so a lower limit may admit what a higher refuses. */
const LONG_SPAN_BELOW_RPM = 60;

function admitsAll(calls: SortedCalls, model: Model, plans: readonly MeterPlan[]): boolean {
  const replay = new Replay(model, plans);
  const next = calls.reader();
  for (let call = next(); call; call = next()) if (replay.decide(call)) return false;
  return true;
}

function plansFor(model: Model, dimension: Dimension, limit: number): MeterPlan[] {
  const limits: Limits = { [dimension]: limit };
  // A bucket needs a rate for both of its measures.
  return planMeters(model, 'organization', { rpm: MAX_AMOUNT, itpm: MAX_AMOUNT, ...limits }).filter(
    ({ requests, tokens }) => requests === dimension || tokens === dimension,
  );
}

function firstGuess(calls: SortedCalls, model: Model, dimension: Dimension): number {
  const plans = plansFor(model, dimension, MAX_AMOUNT);
  const plan = plans[0] as MeterPlan;
  const measure = plan.requests === dimension ? 'requests' : 'tokens';
  return plan.spanMs === 0
    ? guessForBucket(calls, plan, measure)
    : guessForWindow(calls, new Replay(model, plans), measure);
}

/** Found by replaying, so it holds under every profile. A right guess takes two replays. */
export function lowestLimit(calls: SortedCalls, model: Model, dimension: Dimension): number {
  const suffices = (limit: number): boolean =>
    admitsAll(calls, model, plansFor(model, dimension, limit));
  const guess = firstGuess(calls, model, dimension);
  if (dimension === 'rpm' && PROFILE_DATA[model.profile].meters.some(({ prorated }) => prorated)) {
    for (let limit = guess; limit < LONG_SPAN_BELOW_RPM; limit++) if (suffices(limit)) return limit;
  }
  let [tooLow, enough] = [0, guess];
  while (!suffices(enough)) [tooLow, enough] = [enough, 2 * enough];
  while (enough - tooLow > 1) {
    const limit = enough === guess ? guess - 1 : Math.floor((tooLow + enough) / 2);
    if (suffices(limit)) enough = limit;
    else tooLow = limit;
  }
  return enough;
}

/** Null if every tier refuses something. */
export function lowestTier(calls: SortedCalls, model: Model, catalogue: Catalogue): number | null {
  const tier = catalogue.tiers.find(({ level }) => {
    const limits = catalogue.orgLimits(model, level, undefined);
    return admitsAll(calls, model, planMeters(model, 'organization', limits));
  });
  return tier?.level ?? null;
}
