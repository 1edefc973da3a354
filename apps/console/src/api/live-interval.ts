const LIVE_REFRESH_MS = 2000;

/** A `refetchInterval`. With nothing loaded, each try would swap the error for a loading state. */
export function liveInterval({ state }: { state: { data: unknown } }): number | false {
  return state.data !== undefined && LIVE_REFRESH_MS;
}
