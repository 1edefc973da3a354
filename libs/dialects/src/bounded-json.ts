import { BadRequest } from './bad-request.js';
import { excessOver, type Shape } from './json-members.js';

/** Several times the largest real call. Tens of millions of values would stall every caller. */
const MOST: Shape = { parts: 200_000, commas: 2_000_000, depth: 128 };

const EXCESS_WORDS: Record<keyof Shape, string> = {
  parts: `The body holds over ${MOST.parts} strings, objects and lists.`,
  commas: `The body holds over ${MOST.commas} values.`,
  depth: `The body is nested over ${MOST.depth} levels deep.`,
};

/** Refuses what would take long to parse, or overflow the stack of whatever walks it. */
export function parseBoundedJson(bytes: Buffer): unknown {
  const excess = bytes.length > 2 * MOST.depth ? excessOver(MOST, bytes) : undefined;
  if (excess) throw new BadRequest(EXCESS_WORDS[excess]);
  try {
    return JSON.parse(bytes.toString());
  } catch {
    throw new BadRequest('The body is not valid JSON.');
  }
}
