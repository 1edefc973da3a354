import { useQueryParam } from '../page/use-query-param.js';
import { RANGES, type Span } from './ranges.js';

/** One of `choices`, kept in the address. Anything else there means the usual one. */
export function useChoice<Choice extends string>(
  param: string,
  choices: readonly Choice[],
  usual: Choice,
): [Choice, (choice: string | null) => void] {
  const [value, setValue] = useQueryParam(param);
  return [
    choices.find((choice) => choice === value) ?? usual,
    (choice) => {
      setValue(choice === usual ? null : choice);
    },
  ];
}

type RangeName = keyof typeof RANGES;

export function useRange(): [RangeName, (range: string | null) => void] {
  return useChoice('range', Object.keys(RANGES) as RangeName[], '30d');
}

export function useFilters(): { span: Span; narrowed: { model?: string; scope?: string } } {
  const [range] = useRange();
  const [model] = useQueryParam('model');
  const [scope] = useQueryParam('scope');
  return { span: RANGES[range], narrowed: { model, scope } };
}
