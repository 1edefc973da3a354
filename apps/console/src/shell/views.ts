import { type Icon, IconFolders } from '@tabler/icons-react';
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
  ],
  organization: [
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
