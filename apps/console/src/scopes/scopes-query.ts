import { queryOptions } from '@tanstack/react-query';
import { api } from '../api/client.js';
import { allPages } from '../api/pages.js';

export const scopesQuery = queryOptions({
  queryKey: ['scopes'],
  queryFn: () => allPages((query) => api.GET('/admin/v1/scopes', { params: { query } })),
});
