import type { Usage } from '#policy';
import { BadRequest } from '../bad-request.js';
import { textTokens } from '../estimate.js';
import { type Fields, isObject } from '../request-body.js';
import { batchOf, requiredList, type Sizes, truncatedAt } from '../batch.js';
import { base64Picture, type Picture, UNSIZED_PICTURE } from './pixels.js';

const PICTURES = new Map<string, (value: string) => Picture>([
  ['image_base64', base64Picture],
  ['image_url', () => UNSIZED_PICTURE],
  ['video_base64', () => UNSIZED_PICTURE],
  ['video_url', () => UNSIZED_PICTURE],
]);

/** Even the smallest ones would be far past Voyage's cap on a call's tokens. */
const MAX_PICTURES = 5000;

export function estimateMultimodal(fields: Fields, model: Sizes): Usage {
  const usage = { inputTokens: 0, pixelTokens: 0, pixels: 0 };
  let pictures = 0;
  batchOf('inputs', fields.inputs, model).forEach((input, index) => {
    const end = usage.inputTokens + truncatedAt(fields, model);
    for (const piece of contentOf(input, index)) {
      if (typeof piece === 'number') {
        usage.inputTokens = Math.min(usage.inputTokens + piece, end);
        continue;
      }
      pictures += 1;
      if (pictures > MAX_PICTURES)
        throw new BadRequest(`"inputs" holds over ${MAX_PICTURES} images and videos.`);
      // An image at the cut is dropped whole, and so is all after it.
      if (usage.inputTokens + piece.tokens > end) return;
      usage.inputTokens += piece.tokens;
      usage.pixelTokens += piece.tokens;
      usage.pixels += piece.pixels;
    }
  });
  return usage;
}

/** Each piece as a picture, or as a text's tokens. */
function* contentOf(input: unknown, index: number): Generator<Picture | number> {
  const content = isObject(input) ? input.content : undefined;
  for (const piece of requiredList(`inputs[${index}].content`, content)) {
    const type = isObject(piece) && typeof piece.type === 'string' ? piece.type : '';
    const value = isObject(piece) ? piece[type] : undefined;
    const read = type === 'text' ? textTokens : PICTURES.get(type);
    if (!read || typeof value !== 'string') {
      throw new BadRequest(
        `Each piece of "inputs[${index}].content" needs a "type" (text, ${[...PICTURES.keys()].join(', ')}) and a string of that name.`,
      );
    }
    yield read(value);
  }
}
