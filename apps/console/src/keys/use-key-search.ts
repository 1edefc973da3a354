import { skipToken, useQuery } from '@tanstack/react-query';
import { api, dataOf } from '../api/client.js';
import { type Find, type ServerSearch, useServerSearch } from '../page/use-server-search.js';

function findIn(project: string): Find {
  return (query) =>
    api.GET('/admin/v1/projects/{project}/keys', { params: { path: { project }, query } });
}

/** Until keys are `wanted`, only the chosen one is read. */
export function useKeySearch(
  project: string | undefined,
  chosenId: string | undefined,
  wanted: boolean,
): ServerSearch {
  const find = project ? findIn(project) : undefined;
  const { data: chosen } = useQuery({
    queryKey: ['key', project, chosenId],
    // A key is older than any that has its id in its name, so it comes first.
    queryFn: find && chosenId ? () => dataOf(find({ search: chosenId, limit: 1 })) : skipToken,
    select: ({ items }) => items.find(({ id }) => id === chosenId),
  });
  return useServerSearch({
    noun: 'key',
    queryKey: [project],
    chosen,
    find: wanted ? find : undefined,
  });
}
