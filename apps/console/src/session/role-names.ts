import type { Role } from '#policy';

export const ROLE_NAMES: Record<Role, string> = {
  operator: 'Operator',
  org_owner: 'Organization owner',
  org_read_only: 'Organization read-only',
  project_owner: 'Project owner',
  project_read_only: 'Project read-only',
  enforcer: 'Enforcer',
  metrics: 'Metrics',
};
