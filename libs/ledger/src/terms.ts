import type { Model } from '#database';
import type { Allowance, Pricing, Terms } from '#policy';

export function termsOf({ pricing, freeTokens, freePixels }: Model): Terms {
  return {
    pricing: pricing as Pricing | null,
    freeTokens: Number(freeTokens),
    freePixels: Number(freePixels),
  };
}

export function allowanceUseByModel(
  rows: readonly { model: string; tokens: bigint | number; pixels: bigint | number }[],
): Map<string, Allowance> {
  return new Map(
    rows.map(({ model, tokens, pixels }) => [
      model,
      { tokens: Number(tokens), pixels: Number(pixels) },
    ]),
  );
}
