import { Injectable } from '@nestjs/common';
import type { Holder } from '#counters';
import { type Limits, type Model, usedByDimension } from '#policy';
import { DayWindows } from '../quota/day-windows.js';
import { countersAway, metersOf } from '../quota/meters.js';

@Injectable()
export class LiveUse {
  constructor(private readonly windows: DayWindows) {}

  async of(model: Model, holder: Holder, limits: Limits): Promise<Limits> {
    const meters = metersOf(model, holder, limits);
    return usedByDimension(meters, await this.windows.read(holder, meters).catch(countersAway));
  }
}
