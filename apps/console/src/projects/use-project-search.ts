import { api } from '../api/client.js';
import { type ServerSearch, useServerSearch } from '../page/use-server-search.js';
import { useProject } from './project-queries.js';

export function useProjectSearch(org: string, chosenId: string | undefined): ServerSearch {
  return useServerSearch({
    noun: 'project',
    queryKey: [org],
    chosen: useProject(chosenId).data,
    find: (query) => api.GET('/admin/v1/orgs/{org}/projects', { params: { path: { org }, query } }),
  });
}
