import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  applyDecorators,
  type CallHandler,
  type ExecutionContext,
  type NestInterceptor,
  StreamableFile,
  type Type,
  UseInterceptors,
} from '@nestjs/common';
import { ApiExtraModels, ApiOkResponse, getSchemaPath } from '@nestjs/swagger';
import { stringify } from 'csv-stringify/sync';
import type { FastifyRequest } from 'fastify';
import { map, type Observable } from 'rxjs';

/** A report. Whatever else it holds, such as totals, is sent in JSON alone. */
export interface Table {
  /** The fields of an item, in order. */
  readonly columns: string[];
  readonly items: object[];
}

const ROWS_PER_TURN = 500;

/** Tenants choose the names in it, so none may run as a formula. The BOM tells Excel that it is UTF-8. */
async function* csvParts({ columns, items }: Table): AsyncGenerator<string> {
  const options = { columns, escape_formulas: true, quoted_match: /[;\t\n\r]/ };
  yield stringify([], { ...options, header: true, bom: true });
  for (let row = 0; row < items.length; row += ROWS_PER_TURN) {
    // Decisions go on between the parts of a long report.
    await nextTurn();
    yield stringify(items.slice(row, row + ROWS_PER_TURN), options);
  }
}

function toCsv(table: Table, fileName: string): StreamableFile {
  return new StreamableFile(Readable.from(csvParts(table)), {
    type: 'text/csv; charset=utf-8',
    disposition: `attachment; filename="${fileName}.csv"`,
  });
}

function chooseFormat(fileName: string): NestInterceptor {
  return {
    intercept(context: ExecutionContext, next: CallHandler<Table>): Observable<object> {
      const { query, headers } = context
        .switchToHttp()
        .getRequest<FastifyRequest<{ Querystring: { format?: string } }>>();
      const asCsv = query.format ? query.format === 'csv' : headers.accept?.startsWith('text/csv');
      return next
        .handle()
        .pipe(map((table) => (asCsv ? toCsv(table, fileName) : { ...table, columns: undefined })));
    },
  };
}

/** The route returns a table, which is sent as JSON or CSV. */
export function AsJsonOrCsv(dto: Type, fileName: string): MethodDecorator {
  const content = {
    'application/json': { schema: { $ref: getSchemaPath(dto) } },
    'text/csv': { schema: { type: 'string' } },
  };
  return applyDecorators(
    UseInterceptors(chooseFormat(fileName)),
    ApiExtraModels(dto),
    ApiOkResponse({ content }),
  );
}
