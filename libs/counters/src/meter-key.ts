/** Whose use a meter counts: a project's, or without one the whole organization's. */
export interface Holder {
  readonly orgId: string;
  readonly projectId: string | undefined;
  readonly model: string;
  readonly scope: string;
}

/** The braces are a hash tag: they keep all meters of one decision in one Redis Cluster slot. */
export function meterKey(
  { orgId, projectId, model, scope }: Holder,
  spanMs: number,
  tag = '',
): string {
  return `tw:{${orgId}|${model}|${scope}}:${spanMs / 1000}${tag}:${projectId ?? ''}`;
}

export function peaksKey(rampKey: string): string {
  return `${rampKey}:peaks`;
}

/** A key's hash tag. */
export function groupOf(key: string): string {
  return key.slice(key.indexOf('{') + 1, key.indexOf('}'));
}
