import { expect, it } from 'vitest';
import { readSettings } from './settings.js';

it('needs no setting, and takes an empty variable as not set', () => {
  expect(readSettings({ PORT: '', REDIS_URL: '' })).toMatchObject({
    host: '127.0.0.1',
    port: 8080,
    redis: undefined,
    bodyLimitBytes: 32 * 2 ** 20,
  });
});

it.each([
  ['PORT', 'eighty'],
  ['PORT', '65536'],
  ['DATABASE_URL', 'mysql://user:hunter2@db/app'],
  ['REDIS_URL', 'localhost:6379'],
  ['TOKENWEIR_ADMIN_TOKEN', 'hunter2'],
  ['TOKENWEIR_BODY_LIMIT_MB', '1.5'],
  ['TOKENWEIR_LOG_LEVEL', 'loud'],
  ['TOKENWEIR_WEBHOOK_URL', 'http://localhost/hooks'],
  ['TOKENWEIR_WEBHOOK_SECRET', 'whsec_hunter22'],
  ['TOKENWEIR_UPSTREAM_VOYAGE_URL', 'ai.mongodb.com/v1'],
  ['TOKENWEIR_UPSTREAM_VOYAGE_URL', 'https://user:hunter2@localhost/v1'],
  ['TOKENWEIR_UPSTREAM_VOYAGE_KEY', 'hunter2'],
  ['TOKENWEIR_UPSTREAM_voyage_URL', 'http://localhost'],
])('names %s when it is %j, and does not show the value', (variable, value) => {
  const read = () => readSettings({ [variable]: value });
  expect(read).toThrow(variable);
  expect(read).not.toThrow('hunter2');
});
