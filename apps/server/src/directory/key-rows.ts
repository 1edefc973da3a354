// Plain SQL: Prisma would take a query for each relation, and several times as long over the rows.
import type { Database } from '#database';
import type { Allowance, Budget, Limits } from '#policy';
import type { CeilingRow, OverrideRow } from './limit-sources.js';

type Pool = Database['pool'];

export interface ShadowRow {
  readonly id: string;
  readonly model: string;
  readonly limits: Limits;
}

export interface KeyRow {
  readonly keyId: string;
  readonly secretHash: string;
  readonly scope: string;
  readonly expiresAt: Date | null;
  readonly orgId: string;
  readonly projectId: string;
  readonly overrides: OverrideRow[];
  readonly shadows: ShadowRow[];
  readonly spentBudgets: Budget[];
}

export interface OrgRow extends CeilingRow {
  readonly id: string;
  readonly prepaid: boolean;
  readonly hasCredit: boolean;
  readonly allowanceUse: (Allowance & { model: string })[];
  readonly spentBudgets: Budget[];
}

function listOf(query: string): string {
  return `(SELECT coalesce(json_agg(item), '[]') FROM (${query}) AS item)`;
}

function spentBudgetsOf(holder: string): string {
  return listOf(`
    SELECT kind, project_id AS "projectId", trim_scale(monthly_usd)::text AS "monthlyUsd", reached_month AS "reachedMonth"
    FROM budgets WHERE holder_id = ${holder}.id AND reached_percent = 100`);
}

const IN_THE_KEYS_SCOPE = 'project_id = project.id AND scope = key.scope';

const KEYS = `
  SELECT key.id AS "keyId", secret_hash AS "secretHash", scope, expires_at AS "expiresAt",
    org_id AS "orgId", project_id AS "projectId",
    ${listOf(`SELECT scope, model, limits FROM project_overrides WHERE ${IN_THE_KEYS_SCOPE}`)} AS overrides,
    ${listOf(`SELECT id, model, limits FROM shadow_limits WHERE ${IN_THE_KEYS_SCOPE}`)} AS shadows,
    ${spentBudgetsOf('project')} AS "spentBudgets"
  FROM api_keys AS key JOIN projects AS project ON project.id = project_id
  WHERE secret_hash = ANY ($1) AND key.deleted_at IS NULL`;

const ORGS = `
  SELECT id, tier, prepaid, balance_usd > 0 AS "hasCredit",
    ${listOf('SELECT scope, model, limits FROM org_overrides WHERE org_id = org.id')} AS overrides,
    ${listOf('SELECT scope, tier FROM scope_tiers WHERE org_id = org.id')} AS "scopeTiers",
    ${listOf('SELECT model, tokens, pixels FROM allowance_use WHERE org_id = org.id')} AS "allowanceUse",
    ${spentBudgetsOf('org')} AS "spentBudgets"
  FROM organizations AS org WHERE id = ANY ($1)`;

export async function readKeyRows(pool: Pool, hashes: string[]): Promise<KeyRow[]> {
  return (await pool.query<KeyRow>(KEYS, [hashes])).rows;
}

export async function readOrgRows(pool: Pool, ids: string[]): Promise<Map<string, OrgRow>> {
  const { rows } = await pool.query<OrgRow>(ORGS, [ids]);
  return new Map(rows.map((org) => [org.id, org]));
}
