import { Controller, Get } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { Access } from '../access/route.js';
import { Problem } from '../http/problem.js';
import { Readiness } from './readiness.js';

const OK = { status: 'ok' };

@Controller()
export class HealthController {
  constructor(private readonly readiness: Readiness) {}

  @Get('healthz')
  @Access('anyone')
  @ApiOperation({ summary: 'Whether the process is alive' })
  getLiveness(): typeof OK {
    return OK;
  }

  @Get('readyz')
  @Access('anyone')
  @ApiOperation({ summary: 'Whether this replica can decide calls' })
  getReadiness(): typeof OK {
    const { fault } = this.readiness;
    if (fault) throw new Problem('unavailable', fault);
    return OK;
  }
}
