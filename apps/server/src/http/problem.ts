export const PROBLEM_STATUS = {
  invalid_request: 400,
  invalid_reservation: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  request_timeout: 408,
  conflict: 409,
  body_too_large: 413,
  unsupported_media_type: 415,
  exceeds_org_limit: 422,
  exceeds_project_limit: 422,
  dimension_not_counted: 422,
  invalid_tier: 422,
  invalid_event: 422,
  exceeds_bill: 422,
  scope_not_allowed: 422,
  report_too_large: 422,
  headers_too_large: 431,
  internal_error: 500,
  upstream_failed: 502,
  unavailable: 503,
  upstream_not_configured: 503,
  upstream_timeout: 504,
} as const;
export type ProblemCode = keyof typeof PROBLEM_STATUS;

export interface FieldError {
  /** A path such as `limits.rpm`. */
  readonly field: string;
  readonly message: string;
}

/** Why a request failed, in words for its caller. The route decides how it looks on the wire. */
export class Problem extends Error {
  constructor(
    readonly code: ProblemCode,
    detail: string,
    readonly errors?: readonly FieldError[],
  ) {
    super(detail);
  }

  static inFields(code: ProblemCode, errors: readonly FieldError[]): Problem {
    return new Problem(
      code,
      errors.map(({ field, message }) => `${field} ${message}.`).join(' '),
      errors,
    );
  }

  static invalid(field: string, message: string): Problem {
    return Problem.inFields('invalid_request', [{ field, message }]);
  }
}

export const SHED_REASONS = ['connections', 'memory', 'backlog'] as const;
export type ShedReason = (typeof SHED_REASONS)[number];

/** A request that is turned away for lack of room. */
export class Shed extends Problem {
  constructor(
    readonly reason: ShedReason,
    detail: string,
  ) {
    super('unavailable', detail);
  }
}

/** Another tenant's thing gets the same words as one that does not exist. */
export function notFound(what: string): Problem {
  return new Problem('not_found', `There is no such ${what}.`);
}

export function found<Row>(row: Row | null | undefined, what: string): Row {
  if (row === null || row === undefined) throw notFound(what);
  return row;
}

export function databaseAway(): Problem {
  return new Problem('unavailable', 'The database cannot be reached.');
}

export const UNKNOWN_FIELD = 'is not a known field';
