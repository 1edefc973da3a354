import { requiredList } from '../batch.js';
import { imageSize, patches } from '../image-size.js';
import { type AttachmentTokens, highestOf, promptTokens } from '../prompt.js';
import { isObject } from '../request-body.js';
import type { Route } from '../route.js';
import { StreamTally } from '../stream-tally.js';
import { readUsage } from '../usage.js';
import { ANTHROPIC } from './dialect.js';

// As Claude 4.7 and later count: a token for each patch, after scaling down to the most.
const PATCH_SIDE = 28;
const MAX_IMAGE_TOKENS = 4784;

/** A PDF, or an image that is not in the request, counts as the largest image. */
const attachmentTokens: AttachmentTokens = ({ type, source }, mayRead) => {
  if ((type !== 'image' && type !== 'document') || !isObject(source)) return undefined;
  if (source.type === 'text' || source.type === 'content') return undefined;
  const size =
    mayRead && type === 'image' && typeof source.data === 'string'
      ? imageSize(source.data)
      : undefined;
  return Math.min(patches(size, PATCH_SIDE), MAX_IMAGE_TOKENS);
};

const COUNTS = [
  'input_tokens',
  'output_tokens',
  'cache_read_input_tokens',
  'cache_creation_input_tokens',
];

const MESSAGES: Route = {
  dialect: ANTHROPIC,
  prefix: '/anthropic',
  path: '/v1/messages',
  query: ['beta'],
  kind: 'chat',
  counted: ['messages', 'system', 'tools', 'output_config', 'max_tokens', 'stream'],
  estimate(fields) {
    const { system, tools, output_config: output } = fields;
    return {
      inputTokens: promptTokens(
        {
          content: [requiredList('messages', fields.messages), system],
          definitions: [tools, output],
        },
        attachmentTokens,
      ),
      maxOutputTokens: highestOf(fields, 'max_tokens'),
    };
  },
  readStream({ inputTokens }) {
    const tally = new StreamTally(inputTokens);
    const counts: Record<string, unknown> = {};
    return tally.readerOf((data) => {
      const { type, message, delta, usage } = tally.parse(data);
      if (type === 'content_block_delta') tally.heard(delta);
      const told = isObject(message) ? message.usage : usage;
      if (isObject(told)) {
        // Counts are totals so far, and null where they have not changed.
        for (const name of COUNTS) if (typeof told[name] === 'number') counts[name] = told[name];
        tally.reported = readUsage({ input_tokens: inputTokens, ...counts });
        tally.complete = type === 'message_delta';
      }
      return type === 'message_stop' ? 'last' : 'pass';
    });
  },
};

export const ANTHROPIC_ROUTES: readonly Route[] = [MESSAGES];
