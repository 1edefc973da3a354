import type { Schemas } from '../api/client.js';
import { amountText, parseAmount } from '../forms/amount.js';
import { type LimitTexts, limitTexts, readLimits } from '../forms/limit-fields.js';

type Model = Schemas['ModelDto'];

export const PRICE_FIELDS = [
  { name: 'inputPerMillion', label: 'Per 1M input tokens', blank: 'Not billed' },
  { name: 'outputPerMillion', label: 'Per 1M output tokens', blank: 'As input' },
  { name: 'cachedInputPerMillion', label: 'Per 1M cached tokens', blank: 'As input' },
  { name: 'cacheWritePerMillion', label: 'Per 1M cache-write tokens', blank: 'As input' },
  { name: 'perBillionPixels', label: 'Per 1B pixels', blank: 'As tokens' },
] as const;

export const ALLOWANCE_FIELDS = [
  { name: 'freeTokens', label: 'Free tokens', blank: '0' },
  { name: 'freePixels', label: 'Free pixels', blank: '0' },
] as const;

export const SIZE_FIELDS = [
  { name: 'contextTokens', label: 'Context tokens', blank: 'Not set' },
  { name: 'maxBatch', label: 'Texts in a call', blank: 'Not set' },
  { name: 'maxTokensPerRequest', label: 'Tokens in a call', blank: 'Not set' },
  { name: 'defaultOutputTokens', label: 'Output tokens reserved by default', blank: 'By its kind' },
] as const;

export const AMOUNT_NAMES = [...ALLOWANCE_FIELDS, ...SIZE_FIELDS].map(({ name }) => name);

type AmountTexts = Record<(typeof AMOUNT_NAMES)[number], string>;

export interface ModelValues
  extends AmountTexts, Pick<Model, 'model' | 'kind' | 'upstream' | 'profile'> {
  upstreamModel: string;
  aliases: string;
  limits: LimitTexts;
  pricing: Record<string, string>;
}

export function modelValues(model: Model | undefined): ModelValues {
  return {
    model: model?.model ?? '',
    kind: model?.kind ?? 'embedding',
    profile: model?.profile ?? 'standard',
    upstream: model?.upstream ?? '',
    upstreamModel: model?.upstreamModel ?? '',
    aliases: model?.aliases?.join(', ') ?? '',
    limits: limitTexts(model?.limits),
    pricing: {
      ...Object.fromEntries(PRICE_FIELDS.map(({ name }) => [name, ''])),
      ...model?.pricing,
    },
    ...(Object.fromEntries(
      AMOUNT_NAMES.map((name) => [name, amountText(model?.[name])]),
    ) as AmountTexts),
  };
}

/** PUT replaces a model whole, so what the form does not show is carried over from `old`. */
export function editedModel(old: Model | undefined, values: ModelValues): Model {
  const prices = Object.entries(values.pricing)
    .map(([name, usd]) => [name, usd.trim()] as const)
    .filter(([, usd]) => usd);
  return {
    ...old,
    model: values.model.trim(),
    kind: values.kind,
    profile: values.profile,
    upstream: values.upstream.trim(),
    upstreamModel: values.upstreamModel.trim() || null,
    aliases: values.aliases.split(/[\s,]+/).filter(Boolean),
    limits: readLimits(values.limits),
    pricing: prices.length > 0 ? (Object.fromEntries(prices) as Model['pricing']) : null,
    ...Object.fromEntries(AMOUNT_NAMES.map((name) => [name, parseAmount(values[name]).amount])),
  };
}
