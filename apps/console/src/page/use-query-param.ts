import { useSearchParams } from 'react-router';

/** A filter that lives in the address. Setting it to nothing takes it out. */
export function useQueryParam(name: string): [string | undefined, (value?: string | null) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value?: string | null): void => {
    // From the address, not from this render: another filter may have changed since.
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true, preventScrollReset: true });
  };
  return [params.get(name) || undefined, set];
}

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
