import type { Obstacle } from '#kernel';
import type { Account } from '#ledger';
import {
  type Catalogue,
  costsMoney,
  findBlock,
  type Limits,
  type Model,
  OUT_OF_CREDIT,
  planPool,
  type Stop,
  takesGuarantees,
} from '#policy';
import type { KeyRecord } from '../directory/key-record.js';
import { resolveLimits } from '../directory/limit-sources.js';
import { shadowMeters } from '../shadow/shadow-meters.js';
import { bind, type BoundMeter, isDayMeter, metersOf } from './meters.js';
import type { Subject } from './reservation.js';

export interface Shadow {
  readonly id: string;
  readonly meters: readonly BoundMeter[];
  /** For a call that is charged to these meters too. */
  readonly subject: Subject;
}

/** What one key may do with one model, worked out once and not for each call. */
export interface Grant {
  readonly model: Model;
  readonly account: Account;
  /** The project's effective ones. */
  readonly limits: Limits;
  /** The organization's come first, which is how it wins a tie for the longest wait. */
  readonly meters: readonly BoundMeter[];
  readonly dayMeters: readonly BoundMeter[];
  readonly shadow: Shadow | undefined;
  readonly block: Obstacle | undefined;
  readonly stop: Stop | undefined;
  /** Set on the copy that a waiter tries with, whose refusals leave no trace. */
  readonly isAttempt?: true;
}

/** A changed key or catalogue is a new object, so a grant is dropped along with what it came from. */
let grants = new WeakMap<Model, WeakMap<KeyRecord, Grant>>();
let made = 0;
/** Keys times models may be millions. Starting afresh costs a call nothing, unlike keeping an order. */
const MAX_GRANTS = 200_000;

export function grantFor(key: KeyRecord, model: Model, catalogue: Catalogue): Grant {
  const known = grants.get(model)?.get(key);
  if (known) return known;
  made += 1;
  if (made % MAX_GRANTS === 0) grants = new WeakMap();
  const grant = makeGrant(key, model, catalogue);
  grants.set(model, (grants.get(model) ?? new WeakMap<KeyRecord, Grant>()).set(key, grant));
  return grant;
}

function makeGrant(key: KeyRecord, model: Model, catalogue: Catalogue): Grant {
  const account = {
    orgId: key.orgId,
    projectId: key.projectId,
    keyId: key.keyId,
    model: model.model,
    scope: key.scope,
  };
  const { orgLimits, limits } = resolveLimits(key, catalogue, model);
  const meters = [
    ...metersOf(model, { ...account, projectId: undefined }, orgLimits),
    ...metersOf(model, account, limits),
  ];
  const guarantees = key.guarantees.get(model.model)?.seenBy(key.projectId);
  if (guarantees && takesGuarantees(model.profile))
    meters.push(...bind(planPool(orgLimits, guarantees, model.profile), account));
  const proposal = key.shadows.find((shadow) => shadow.model === model.model);
  const tried = proposal ? shadowMeters(model, account, orgLimits, proposal.limits) : [];
  const cannotPay = key.outOfCredit && costsMoney(model, key.allowanceUse.get(model.model));
  return {
    model,
    account,
    limits,
    meters,
    dayMeters: meters.filter(isDayMeter),
    shadow: proposal && {
      id: proposal.id,
      meters: tried,
      subject: { account, meters: [...meters, ...tried] },
    },
    block: findBlock(meters),
    stop: cannotPay ? OUT_OF_CREDIT : key.budgetStop,
  };
}
