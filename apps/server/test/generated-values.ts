import fc from 'fast-check';

const AWKWARD_TEXT = [
  ...['', ' ', '\0', '\ud800', '%', '_', '\\', "'", '~', '\r\n', '组织🙂', 'x'.repeat(300)],
  ...['__proto__', 'constructor', 'none', '0', '-1', '1e400', '9'.repeat(18), '9'.repeat(30)],
  ...['0000-01-01', '1970-01-01', '9999-12-31', '9999-12-31T23:59:59-23:59', '2030-02-30'],
];
const AWKWARD_NUMBERS = [0, -1, 0.5, 2 ** 31, 1e12, 1e12 + 1, 2 ** 53, 1e308];

/** fast-check cannot generate for these; without them, some values are merely near-valid. */
const LOOKAHEAD = /\(\?[=!][^)]*\)/g;

const awkward = fc.oneof(
  fc.constantFrom(...AWKWARD_TEXT),
  fc.constantFrom(...AWKWARD_NUMBERS, null, true, [], {}, [[]], [null]),
  fc.jsonValue({ maxDepth: 2 }),
);

function mostly(usual, rare, odds) {
  return fc.oneof({ arbitrary: usual, weight: odds }, { arbitrary: rare, weight: 1 });
}

/**
 * Values for a schema of an OpenAPI document: most are valid, and the rest wrong in a place or two.
 * `known` has, by a field's name, values that stand for real things.
 */
export function valuesOf(document, known) {
  const valid = (schema, name) => {
    const [only] = schema.allOf ?? [];
    if (only) return valid(only, name);
    if (schema.$ref) return valid(document.components.schemas[schema.$ref.split('/').at(-1)], name);
    if (schema.enum) return fc.constantFrom(...schema.enum);
    switch (schema.type) {
      case 'object': {
        const fields = Object.entries(schema.properties ?? {});
        return fc.record(
          Object.fromEntries(fields.map(([field, inner]) => [field, any(inner, field)])),
          { requiredKeys: schema.required ?? [] },
        );
      }
      case 'array':
        return fc.array(any(schema.items, name), { maxLength: 3 });
      case 'boolean':
        return fc.boolean();
      case 'integer':
      case 'number': {
        const { minimum: min = 0, maximum: max = 1e12 } = schema;
        if (schema.type === 'number') return fc.double({ min, max, noNaN: true });
        return fc.oneof(
          fc.integer({ min, max: min + 5 }),
          fc.constantFrom(min, max),
          fc.integer({ min, max }),
        );
      }
      case 'string':
        if (schema.format === 'date-time')
          return fc
            .date({ min: new Date(0), max: new Date('2060'), noInvalidDate: true })
            .map((date) => date.toISOString());
        return schema.pattern
          ? fc.stringMatching(new RegExp(schema.pattern.replace(LOOKAHEAD, '')))
          : fc.string({ unit: 'grapheme', minLength: 1 });
      default:
        return awkward;
    }
  };
  const any = (schema, name) => {
    const fitting = valid(schema, name);
    const isKnown = name in known && !['array', 'object'].includes(schema.type);
    return mostly(
      isKnown ? mostly(fc.constantFrom(...known[name]), fitting, 8) : fitting,
      awkward,
      15,
    );
  };
  return any;
}
