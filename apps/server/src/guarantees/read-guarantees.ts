import type { Transaction } from '#database';
import type { Amounts, Guarantee, Guarantees } from '#policy';

export interface Pool {
  readonly orgId: string;
  readonly scope: string;
  readonly model: string;
}

export interface GuaranteeRow extends Pool, Guarantee {
  readonly projectId: string;
  /** As it was set. `rpm` and `tpm` follow the project's own limits, if those were lowered since. */
  readonly stated: Amounts;
}

const NONE: Amounts = { rpm: 0, tpm: 0 };

export function addUp(amounts: readonly Amounts[]): Amounts {
  return amounts.reduce((sum, { rpm, tpm }) => ({ rpm: sum.rpm + rpm, tpm: sum.tpm + tpm }), NONE);
}

/** The guarantees of one pool's live projects. */
export class PoolGuarantees {
  readonly byProject = new Map<string, GuaranteeRow>();
  all = NONE;
  private fixed = NONE;

  add(row: GuaranteeRow): void {
    this.byProject.set(row.projectId, row);
    this.all = addUp([this.all, row]);
    if (!row.lendWhenIdle) this.fixed = addUp([this.fixed, row]);
  }

  seenBy(projectId: string): Guarantees {
    return { all: this.all, fixed: this.fixed, own: this.byProject.get(projectId) };
  }
}

export type GuaranteesByModel = ReadonlyMap<string, PoolGuarantees>;

const NO_GUARANTEES: GuaranteesByModel = new Map();

/** Gives a look-up by organization and scope. All of an organization's keys share what it returns. */
export async function readGuarantees(
  tx: Transaction,
  orgIds: string[],
): Promise<(orgId: string, scope: string) => GuaranteesByModel> {
  const rows = await tx.$queryRaw<GuaranteeRow[]>`
    SELECT projects.org_id AS "orgId", project_id AS "projectId", scope, model, lend_when_idle AS "lendWhenIdle",
      least(rpm, (limits->>'rpm')::bigint)::float8 AS rpm, least(tpm, (limits->>'tpm')::bigint)::float8 AS tpm,
      json_build_object('rpm', rpm, 'tpm', tpm) AS stated
    FROM guarantees LEFT JOIN project_overrides USING (project_id, scope, model) JOIN projects ON id = project_id
    WHERE guarantees.org_id = ANY (${[...new Set(orgIds)]}::text[]) AND deleted_at IS NULL`;
  const found = new Map<string, Map<string, PoolGuarantees>>();
  for (const row of rows) {
    const byModel = found.get(`${row.orgId} ${row.scope}`) ?? new Map<string, PoolGuarantees>();
    const pool = byModel.get(row.model) ?? new PoolGuarantees();
    pool.add(row);
    found.set(`${row.orgId} ${row.scope}`, byModel.set(row.model, pool));
  }
  return (orgId, scope) => found.get(`${orgId} ${scope}`) ?? NO_GUARANTEES;
}

export async function guaranteesIn(
  tx: Transaction,
  orgId: string,
  scope: string,
): Promise<GuaranteesByModel> {
  return (await readGuarantees(tx, [orgId]))(orgId, scope);
}
