import { Module, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { CallPlane } from '../http/call-plane.js';
import { QuotaModule } from '../quota/quota.module.js';
import { BodyCounter } from './counting/body-counter.js';
import { Delivery } from './delivery.js';
import { Forwarder } from './forwarder.js';
import { GatewayRoutes } from './gateway.routes.js';
import { GatewayService } from './gateway.service.js';
import { KeyLimits } from './key-limits.js';
import { Upstreams } from './upstreams.js';

@Module({
  imports: [QuotaModule],
  providers: [
    Upstreams,
    Forwarder,
    Delivery,
    KeyLimits,
    BodyCounter,
    GatewayService,
    GatewayRoutes,
  ],
})
export class GatewayModule implements OnModuleInit, OnApplicationShutdown {
  constructor(
    private readonly plane: CallPlane,
    private readonly routes: GatewayRoutes,
    private readonly gateway: GatewayService,
  ) {}

  onModuleInit(): void {
    this.routes.register(this.plane);
  }

  onApplicationShutdown(): Promise<void> {
    return this.gateway.drain();
  }
}
