import { LOCALE } from './numbers.js';

type Instant = string | number | Date;

const date = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium' });
const time = new Intl.DateTimeFormat(LOCALE, { timeStyle: 'short', hourCycle: 'h23' });
const dateTime = new Intl.DateTimeFormat(LOCALE, {
  dateStyle: 'medium',
  timeStyle: 'medium',
  hourCycle: 'h23',
});

/** Jan 15, 2030. Like the others, in the browser's time zone. */
export function formatDate(instant: Instant): string {
  return date.format(new Date(instant));
}

/** 14:05 */
export function formatTime(instant: Instant): string {
  return time.format(new Date(instant));
}

/** Jan 15, 2030, 14:05:09 */
export function formatDateTime(instant: Instant): string {
  return dateTime.format(new Date(instant));
}
