import { Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import { AccessGuard } from './access/access.guard.js';
import { AdminDoor } from './access/admin-door.js';
import { ActivityController } from './activity/activity.controller.js';
import { ActivityService } from './activity/activity.service.js';
import { AuditController } from './audit/audit.controller.js';
import { AuditService } from './audit/audit.service.js';
import { AdjustmentsController } from './billing/adjustments.controller.js';
import { AdjustmentsService } from './billing/adjustments.service.js';
import { BudgetsController } from './billing/budgets.controller.js';
import { BudgetsService } from './billing/budgets.service.js';
import { ModelsController } from './catalogue/models.controller.js';
import { ModelsService } from './catalogue/models.service.js';
import { TiersController } from './catalogue/tiers.controller.js';
import { TiersService } from './catalogue/tiers.service.js';
import { SessionController } from './console/session.controller.js';
import { Sessions } from './console/sessions.js';
import { FirstStart } from './first-start/first-start.js';
import { GuaranteesController } from './guarantees/guarantees.controller.js';
import { GuaranteesService } from './guarantees/guarantees.service.js';
import { HealthController } from './health/health.controller.js';
import { Readiness } from './health/readiness.js';
import { ProblemFilter } from './http/admin-plane.js';
import { StrictValidationPipe } from './http/validation.pipe.js';
import { KeysController } from './keys/keys.controller.js';
import { KeysService } from './keys/keys.service.js';
import { MetricsController } from './metrics/metrics.controller.js';
import { OrgsController } from './orgs/orgs.controller.js';
import { OrgsService } from './orgs/orgs.service.js';
import { ProjectsController } from './projects/projects.controller.js';
import { ProjectsService } from './projects/projects.service.js';
import { LiveUse } from './rate-limits/live-use.js';
import { OrgLimitsController } from './rate-limits/org-limits.controller.js';
import { OrgLimitsService } from './rate-limits/org-limits.service.js';
import { ProjectLimitsController } from './rate-limits/project-limits.controller.js';
import { ProjectLimitsService } from './rate-limits/project-limits.service.js';
import { SharesService } from './rate-limits/shares.service.js';
import { LimitRequestsController } from './scopes/limit-requests.controller.js';
import { LimitRequestsService } from './scopes/limit-requests.service.js';
import { ScopesController } from './scopes/scopes.controller.js';
import { ScopesService } from './scopes/scopes.service.js';
import { ShadowController } from './shadow/shadow.controller.js';
import { ShadowService } from './shadow/shadow.service.js';
import { TokensController } from './tokens/tokens.controller.js';
import { TokensService } from './tokens/tokens.service.js';
import { ImportsService } from './usage/imports.service.js';
import { UsageController } from './usage/usage.controller.js';
import { UsageService } from './usage/usage.service.js';

@Module({
  controllers: [
    TokensController,
    TiersController,
    ModelsController,
    OrgsController,
    OrgLimitsController,
    ProjectsController,
    ProjectLimitsController,
    GuaranteesController,
    ShadowController,
    KeysController,
    AdjustmentsController,
    BudgetsController,
    LimitRequestsController,
    ScopesController,
    UsageController,
    ActivityController,
    AuditController,
    SessionController,
    HealthController,
    MetricsController,
  ],
  providers: [
    { provide: APP_GUARD, useClass: AccessGuard },
    { provide: APP_PIPE, useClass: StrictValidationPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
    TokensService,
    TiersService,
    ModelsService,
    OrgsService,
    OrgLimitsService,
    ProjectsService,
    ProjectLimitsService,
    LiveUse,
    SharesService,
    GuaranteesService,
    ShadowService,
    KeysService,
    AdjustmentsService,
    BudgetsService,
    LimitRequestsService,
    ScopesService,
    ImportsService,
    UsageService,
    ActivityService,
    AuditService,
    Sessions,
    AdminDoor,
    FirstStart,
    Readiness,
  ],
})
export class AdminModule {}
