import { ApiProperty } from '@nestjs/swagger';
import { type Amounts, type Limits, type Model, shrunk, takesGuarantees } from '#policy';
import { AMOUNT, Field, FLAG } from '../http/fields.js';
import type { GuaranteesByModel } from './read-guarantees.js';

export class PutGuaranteeDto {
  @Field(AMOUNT, { optional: true, description: 'Requests per minute; none unless set.' })
  rpm?: number;
  @Field(AMOUNT, { optional: true, description: 'Tokens per minute; none unless set.' })
  tpm?: number;
  @Field(FLAG, {
    optional: true,
    description: 'Others may use it while the project has been silent for a minute.',
  })
  lendWhenIdle?: boolean;
}

export class AmountsDto implements Amounts {
  @ApiProperty() rpm!: number;
  @ApiProperty() tpm!: number;
}

export class GuaranteeDto extends AmountsDto {
  @ApiProperty() model!: string;
  @ApiProperty() lendWhenIdle!: boolean;
  @ApiProperty({
    description: "Less, if the ceiling or the project's own limit was lowered since.",
  })
  effective!: AmountsDto;
}

/** Undefined if the project has none for the model. */
export function guaranteeOf(
  guarantees: GuaranteesByModel,
  projectId: string,
  { model, profile }: Model,
  ceiling: Limits,
): GuaranteeDto | undefined {
  const pool = guarantees.get(model);
  const own = pool?.byProject.get(projectId);
  if (!pool || !own) return undefined;
  const effective = takesGuarantees(profile) ? shrunk(own, pool.all, ceiling) : { rpm: 0, tpm: 0 };
  return { model, ...own.stated, lendWhenIdle: own.lendWhenIdle, effective };
}
