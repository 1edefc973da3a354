import { queryOptions } from '@tanstack/react-query';
import { api } from '../api/client.js';
import { allPages } from '../api/pages.js';

export const catalogueQuery = queryOptions({
  queryKey: ['catalogue'],
  queryFn: () => allPages((query) => api.GET('/admin/v1/models', { params: { query } })),
});
