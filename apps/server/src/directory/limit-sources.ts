import type { Prisma, Transaction } from '#database';
import {
  type Catalogue,
  effectiveLimits,
  fitLimits,
  type Limits,
  type Model,
  PAYING_TIER,
  UNSCOPED,
} from '#policy';

/** What a project's limits in one scope follow from, besides the catalogue. */
export interface LimitSources {
  readonly orgId: string;
  readonly projectId: string;
  readonly scope: string;
  readonly tier: number;
  readonly orgOverrides: ReadonlyMap<string, Limits>;
  readonly projectOverrides: ReadonlyMap<string, Limits>;
}

type CeilingSources = Pick<LimitSources, 'tier' | 'orgOverrides'>;

export interface OverrideRow {
  readonly scope: string;
  readonly model: string;
  readonly limits: unknown;
}

export interface CeilingRow {
  readonly tier: number;
  readonly overrides: readonly OverrideRow[];
  readonly scopeTiers: readonly { scope: string; tier: number }[];
}

const NO_OVERRIDES: ReadonlyMap<string, Limits> = new Map();
const WITH_CEILING = { overrides: true, scopeTiers: true } as const;
export const WITH_LIMIT_SOURCES = { overrides: true, org: { include: WITH_CEILING } } as const;

export function limitsByModel(
  overrides: readonly OverrideRow[],
  scope: string,
): ReadonlyMap<string, Limits> {
  const inScope = overrides.filter((row) => row.scope === scope);
  if (inScope.length === 0) return NO_OVERRIDES;
  return new Map(inScope.map(({ model, limits }) => [model, limits as Limits]));
}

/** Promotion raises the unscoped endpoint alone; a scope has the tier that was approved for it. */
export function ceilingOf(org: CeilingRow, scope: string): CeilingSources {
  const approved = org.scopeTiers.find((row) => row.scope === scope)?.tier ?? PAYING_TIER;
  return {
    tier: scope === UNSCOPED ? org.tier : approved,
    orgOverrides: limitsByModel(org.overrides, scope),
  };
}

export async function readCeiling(
  tx: Transaction,
  orgId: string,
  scope: string,
): Promise<CeilingSources> {
  const org = await tx.organization.findUniqueOrThrow({
    where: { id: orgId },
    include: WITH_CEILING,
  });
  return ceilingOf(org, scope);
}

export function limitSourcesOf(
  project: Prisma.ProjectGetPayload<{ include: typeof WITH_LIMIT_SOURCES }>,
  scope: string,
): LimitSources {
  return {
    orgId: project.orgId,
    projectId: project.id,
    scope,
    ...ceilingOf(project.org, scope),
    projectOverrides: limitsByModel(project.overrides, scope),
  };
}

export interface ResolvedLimits {
  readonly limits: Limits;
  readonly orgLimits: Limits;
  readonly custom: Limits | null;
}

export function resolveLimits(
  sources: LimitSources,
  catalogue: Catalogue,
  model: Model,
): ResolvedLimits {
  const orgLimits = catalogue.orgLimits(model, sources.tier, sources.orgOverrides.get(model.model));
  const custom = sources.projectOverrides.get(model.model);
  return {
    limits: effectiveLimits(orgLimits, custom && fitLimits(model, custom)),
    orgLimits,
    custom: custom ?? null,
  };
}
