import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { Database, type Transaction } from '#database';
import { canSee, type Permission, type Tenancy } from '#policy';
import { notFound } from '../http/problem.js';
import { screen } from '../http/screen.js';
import { refuseUndeclaredInput } from '../http/undeclared-input.js';
import { notAuthenticated } from './authenticator.js';
import { demand } from './principal.js';
import { Access, type AuthenticatedRequest } from './route.js';

type FindOwner = (
  prisma: Transaction,
  where: { id: string; deletedAt: null },
) => Promise<Tenancy | null>;

/** The path parameters that name something of a tenant's, and how to find whose it is. */
const OWNED: Record<string, [noun: string, find: FindOwner] | undefined> = {
  org: [
    'organization',
    async (prisma, where) => {
      const org = await prisma.organization.findUnique({ where });
      return org && { orgId: org.id, projectId: null };
    },
  ],
  project: [
    'project',
    async (prisma, where) => {
      const project = await prisma.project.findUnique({ where });
      return project && { orgId: project.orgId, projectId: project.id };
    },
  ],
  key: [
    'key',
    async (prisma, where) => {
      const key = await prisma.apiKey.findUnique({ where, include: { project: true } });
      return key && { orgId: key.project.orgId, projectId: key.projectId };
    },
  ],
  token: ['token', (prisma, where) => prisma.token.findUnique({ where })],
};

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly database: Database,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const permission = this.reflector.get(Access, context.getHandler()) as
      Permission | 'anyone' | undefined;
    if (permission === undefined)
      throw new Error(`${context.getHandler().name} declares no permission.`);
    if (permission === 'anyone') return true;

    const request = context.switchToHttp().getRequest<AuthenticatedRequest>();
    const { principal } = request;
    if (!principal) throw notAuthenticated();
    // A tenant hears first that a thing is not theirs; any other role, that it is too low.
    if (principal.orgId === null) demand(principal, permission);
    screen(request.params, '');
    for (const [name, id] of Object.entries(request.params as Record<string, string>)) {
      const owned = OWNED[name];
      if (!owned) continue;
      const [noun, findOwner] = owned;
      const owner = await findOwner(this.database.prisma, { id, deletedAt: null });
      if (!owner || !canSee(principal, owner)) throw notFound(noun);
    }
    demand(principal, permission);
    refuseUndeclaredInput(context);
    return true;
  }
}
