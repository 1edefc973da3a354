import { Module, type OnModuleInit } from '@nestjs/common';
import { CallPlane } from '../http/call-plane.js';
import { Attempts } from '../waiting/attempts.js';
import { Seats } from '../waiting/seats.js';
import { Waiting } from '../waiting/waiting.js';
import { DecisionApi } from './decision-api.js';
import { QuotaRoutes } from './quota.routes.js';
import { QuotaService } from './quota.service.js';
import { ReservationSeal } from './reservation-seal.js';
import { SigningKeysController } from './signing-keys.controller.js';
import { SigningKeys } from './signing-keys.js';

@Module({
  controllers: [SigningKeysController],
  providers: [
    QuotaService,
    SigningKeys,
    ReservationSeal,
    DecisionApi,
    QuotaRoutes,
    Attempts,
    Seats,
    Waiting,
  ],
  exports: [QuotaService, Seats, Waiting],
})
export class QuotaModule implements OnModuleInit {
  constructor(
    private readonly plane: CallPlane,
    private readonly routes: QuotaRoutes,
  ) {}

  onModuleInit(): void {
    this.routes.register(this.plane);
  }
}
