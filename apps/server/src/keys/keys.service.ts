import { Injectable } from '@nestjs/common';
import { type Actor, type ApiKey, type ChangeSet, Database } from '#database';
import { newId } from '../access/ids.js';
import { KEY_PREFIX, newSecret } from '../access/secrets.js';
import { LastUses } from '../activity/last-uses.js';
import { Changes } from '../directory/changes.js';
import { byId, liveRowsAfter, type Page, toPage } from '../http/paging.js';
import { found, Problem } from '../http/problem.js';
import { type SearchQuery, searchedFor } from '../http/search.js';
import { liveProject } from '../projects/projects.service.js';
import { usableScope } from '../scopes/usable-scope.js';
import { Clock } from '../startup/runtime.js';
import type { CreateKeyDto, KeyDto, ListedKeyDto, NewKeyDto } from './keys.dto.js';

function toDto({ id, projectId, name, scope, maskedSecret, expiresAt, createdAt }: ApiKey): KeyDto {
  return { id, projectId, name, scope: scope || null, maskedSecret, expiresAt, createdAt };
}

export async function createKey(
  { tx, record }: ChangeSet,
  projectId: string,
  dto: CreateKeyDto,
): Promise<NewKeyDto> {
  const { orgId } = await liveProject(tx, projectId);
  const scope = await usableScope(tx, orgId, dto.scope);
  const { secret, stored } = newSecret(KEY_PREFIX);
  const expiresAt = dto.expiresAt ? new Date(dto.expiresAt) : null;
  const key = toDto(
    await tx.apiKey.create({
      data: { id: newId('key'), projectId, name: dto.name, scope, expiresAt, ...stored },
    }),
  );
  record({ action: 'key.create', target: key.id, orgId, projectId, after: key });
  return { ...key, secret };
}

@Injectable()
export class KeysService {
  constructor(
    private readonly database: Database,
    private readonly changes: Changes,
    private readonly lastUses: LastUses,
    private readonly clock: Clock,
  ) {}

  create(actor: Actor, projectId: string, dto: CreateKeyDto): Promise<NewKeyDto> {
    if (dto.expiresAt && Date.parse(dto.expiresAt) <= this.clock.now()) {
      throw Problem.invalid('expiresAt', 'must be in the future');
    }
    return this.changes.make(actor, (change) => createKey(change, projectId, dto));
  }

  async list(projectId: string, query: SearchQuery): Promise<Page<ListedKeyDto>> {
    const keys = await this.database.prisma.apiKey.findMany(
      liveRowsAfter({ projectId, ...searchedFor(query) }, query),
    );
    return toPage(await this.lastUses.addTo(keys.map(toDto)), query, byId);
  }

  revoke(actor: Actor, id: string): Promise<void> {
    return this.changes.make(actor, async ({ tx, record }) => {
      const before = toDto(
        found(await tx.apiKey.findUnique({ where: { id, deletedAt: null } }), 'key'),
      );
      const { orgId } = await liveProject(tx, before.projectId);
      await tx.apiKey.update({ where: { id }, data: { deletedAt: new Date() } });
      record({ action: 'key.revoke', target: id, orgId, projectId: before.projectId, before });
    });
  }
}
