import { counted } from '../counted.js';
import { embeddings } from '../gateway/calls.js';
import { startPortkey, startTenantGateway, startUpstream } from '../gateway/servers.js';
import { overHttp } from '../http/contender.js';
import type { Row } from '../row.js';

function gateway(connections: number): Row {
  const traffic = embeddings(connections);
  return {
    name: `gateway, ${counted(connections, 'connection')}`,
    orgs: 1,
    tokenweir: overHttp('Tokenweir', startTenantGateway, traffic),
    peers: [{ ...overHttp('Portkey', startPortkey, traffic), enforces: [] }],
    reference: { ...overHttp('The upstream alone', startUpstream, traffic), enforces: [] },
  };
}

export const rows: Row[] = [
  { ...gateway(64), target: 10 },
  { ...gateway(1), lower: 'p50Ms' },
];
