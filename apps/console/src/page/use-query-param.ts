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
