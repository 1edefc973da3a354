import { type Icon, IconChartBar, IconFolders, IconGauge, IconHandStop } from '@tabler/icons-react';
import type { ComponentType } from 'react';
import type { Permission } from '#policy';

export type Section = 'project' | 'organization' | 'operator';

export interface View {
  readonly path: string;
  readonly label: string;
  readonly icon: Icon;
  readonly needs: Permission;
  readonly load: () => Promise<ComponentType>;
}

/** The routes and the navigation, in order. A section opens on its first view. */
// prettier-ignore
export const VIEWS: Record<Section, readonly View[]> = {
  project: [
    { path: 'rate-limits', label: 'Rate limits', icon: IconGauge, needs: 'project:view', load: async () => (await import('../rate-limits/project-limits.js')).ProjectLimits },
    { path: 'usage', label: 'Usage', icon: IconChartBar, needs: 'project:view', load: async () => (await import('../usage/usage.js')).ProjectUsage },
    { path: 'refusals', label: 'Refusals', icon: IconHandStop, needs: 'project:view', load: async () => (await import('../refusals/refusals.js')).ProjectRefusals },
  ],
  organization: [
    { path: 'rate-limits', label: 'Rate limits', icon: IconGauge, needs: 'org:view', load: async () => (await import('../rate-limits/org-limits.js')).OrgLimits },
    { path: 'usage', label: 'Usage and tier', icon: IconChartBar, needs: 'org:view', load: async () => (await import('../usage/usage.js')).OrgUsage },
    { path: 'refusals', label: 'Refusals', icon: IconHandStop, needs: 'org:view', load: async () => (await import('../refusals/refusals.js')).OrgRefusals },
    { path: 'projects', label: 'Projects', icon: IconFolders, needs: 'org:view', load: async () => (await import('../projects/projects.js')).Projects },
  ],
  operator: [
  ],
};

/** A view's path. Without a view, that of the section, which leads to its first. */
export function pathTo(section: Section, id = '', view = ''): string {
  const root = { project: `/projects/${id}`, organization: `/orgs/${id}`, operator: '/operator' };
  return view ? `${root[section]}/${view}` : root[section];
}
