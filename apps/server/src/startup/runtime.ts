import type { Logger } from 'pino';

export abstract class Clock {
  abstract readonly now: () => number;
  /** Calls back in `ms`, unless the function that it returns is called first. */
  abstract readonly after: (ms: number, callback: () => void) => () => void;
}

export const SYSTEM_CLOCK: Clock = {
  now: Date.now,
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => {
      clearTimeout(timer);
    };
  },
};

type WriteLine = (fieldsOrMessage: object | string, message?: string) => void;

/** A message is fixed text, by which lines are throttled. Whatever varies goes in the fields. */
export abstract class Log {
  abstract readonly info: WriteLine;
  abstract readonly warn: WriteLine;
  abstract readonly error: WriteLine;
  /** For lines of which none may be left out. */
  abstract readonly unthrottled: Logger;
}
