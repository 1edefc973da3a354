import { type AdminClient, ApiError } from '../cli/api.js';
import { PRESETS } from './presets.js';

/** A provider stands for all of its models. */
export const PRESET_NAMES = [
  ...new Set(PRESETS.map(({ entry }) => entry.upstream)),
  ...PRESETS.map(({ name }) => name),
];

export interface PresetOutcome {
  readonly model: string;
  readonly added: boolean;
  readonly source: string;
}

/** Adds ready entries to a running server's catalogue, and leaves alone those that it has. */
export async function addPresets(api: AdminClient, names: string[]): Promise<PresetOutcome[]> {
  const outcomes: PresetOutcome[] = [];
  for (const { name: model, entry, source } of PRESETS) {
    if (!names.includes(model) && !names.includes(entry.upstream)) continue;
    const added = !(await isInCatalogue(api, model));
    if (added)
      await api.PUT('/admin/v1/models/{model}', { params: { path: { model } }, body: entry });
    outcomes.push({ model, added, source });
  }
  return outcomes;
}

async function isInCatalogue(api: AdminClient, model: string): Promise<boolean> {
  try {
    await api.GET('/admin/v1/models/{model}', { params: { path: { model } } });
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.code === 'not_found') return false;
    throw error;
  }
}
