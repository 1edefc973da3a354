import { applyDecorators, createParamDecorator } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiDefaultResponse, ApiOperation, ApiSecurity, getSchemaPath } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { holds, type Permission, ROLES } from '#policy';
import type { Lease } from '../http/capacity.js';
import { PROBLEM_TYPE, ProblemDto } from '../http/problem-answer.js';
import type { Principal } from './principal.js';

export const ADMIN_API = 'admin/v1';

export const Access = Reflector.createDecorator<Permission | 'anyone'>();

export const PROBLEM_RESPONSE = {
  description: 'A problem document.',
  content: { [PROBLEM_TYPE]: { schema: { $ref: getSchemaPath(ProblemDto) } } },
};

export function describeHolders(permission: Permission): string {
  return `Roles: ${ROLES.filter((role) => holds(role, permission)).join(', ')}.`;
}

/** Declares what a route does and who may call it. The guard refuses a route that does not. */
export function Requires(permission: Permission, summary: string): MethodDecorator {
  return applyDecorators(
    Access(permission),
    RouteConfig({ needsCaller: true }),
    ApiOperation({ summary, description: describeHolders(permission) }),
    ApiSecurity('token'),
    ApiDefaultResponse(PROBLEM_RESPONSE),
  );
}

export type AuthenticatedRequest = FastifyRequest & { principal?: Principal; lease?: Lease };

export const Caller = createParamDecorator(
  (_data, context) => context.switchToHttp().getRequest<AuthenticatedRequest>().principal,
);
