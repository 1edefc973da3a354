import { queryOptions } from '@tanstack/react-query';
import { api } from '../api/client.js';
import { allPages } from '../api/pages.js';

export const tiersQuery = queryOptions({
  queryKey: ['tiers'],
  queryFn: () => allPages((query) => api.GET('/admin/v1/tiers', { params: { query } })),
});
