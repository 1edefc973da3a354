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

export const WITH_CEILING = { overrides: true, scopeTiers: true } as const;
export const WITH_LIMIT_SOURCES = { overrides: true, org: { include: WITH_CEILING } } as const;

function limitsByModel(
  overrides: { scope: string; model: string; limits: unknown }[],
  scope: string,
): Map<string, Limits> {
  return new Map(
    overrides
      .filter((row) => row.scope === scope)
      .map(({ model, limits }) => [model, limits as Limits]),
  );
}

/** Promotion raises the unscoped endpoint alone; a scope has the tier that was approved for it. */
function ceilingOf(
  org: Prisma.OrganizationGetPayload<{ include: typeof WITH_CEILING }>,
  scope: string,
): CeilingSources {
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
