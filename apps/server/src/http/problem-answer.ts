import { STATUS_CODES } from 'node:http';
import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { isOutage, Overloaded } from '#database';
import { BadRequest, type ResponseHeaders } from '#dialects';
import type { Log } from '../startup/runtime.js';
import type { Answer } from './answer.js';
import {
  databaseAway,
  type FieldError,
  Problem,
  PROBLEM_STATUS,
  type ProblemCode,
  Shed,
} from './problem.js';

export const PROBLEM_TYPE = 'application/problem+json';

class FieldErrorDto implements FieldError {
  @ApiProperty() field!: string;
  @ApiProperty() message!: string;
}

/** RFC 9457. */
export class ProblemDto {
  @ApiProperty() type!: string;
  @ApiProperty() title!: string;
  @ApiProperty() status!: number;
  @ApiProperty({ enum: Object.keys(PROBLEM_STATUS) }) code!: ProblemCode;
  @ApiProperty() detail!: string;
  @ApiPropertyOptional({ type: [FieldErrorDto] }) errors?: readonly FieldError[];
}

export function problemDocument({ code, message, errors }: Problem): ProblemDto {
  const status = PROBLEM_STATUS[code];
  return {
    type: 'about:blank',
    title: STATUS_CODES[status] ?? '',
    status,
    code,
    detail: message,
    errors,
  };
}

/** Whatever was thrown, as the caller is to hear it. */
export function toProblem(error: unknown, requestId: string, log: Log): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof BadRequest) return new Problem('invalid_request', error.message);
  if (error instanceof Overloaded) return new Shed('backlog', error.message);
  if (isOutage(error)) return databaseAway();
  log.error({ err: error, requestId }, 'A request failed');
  return new Problem('internal_error', `Something went wrong. The log has it under ${requestId}.`);
}

/** What a problem calls for, whatever form its body takes. */
export function problemHeaders({ code }: Problem): ResponseHeaders {
  if (code === 'unauthorized') return { 'www-authenticate': 'Bearer' };
  return code === 'unavailable' ? { 'retry-after': '1' } : {};
}

export function problemAnswer(problem: Problem): Answer {
  return {
    status: PROBLEM_STATUS[problem.code],
    headers: { ...problemHeaders(problem), 'content-type': PROBLEM_TYPE },
    body: JSON.stringify(problemDocument(problem)),
  };
}
