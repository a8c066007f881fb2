// Numbers, durations and times in words.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const viewerZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @type {(value: number) => string} */
export const number = new Intl.NumberFormat('en').format;
/** @type {(value: number) => string} */
export const roughNumber = new Intl.NumberFormat('en', { notation: 'compact' }).format;

/** @param {number} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** "not_due" becomes "Not due". @param {string} word */
export const sentence = (word) => capitalised(word.replaceAll('_', ' '));

/** @type {[number, string][]} */
const UNITS = [[DAY, 'd'], [HOUR, 'h'], [MINUTE, 'm'], [SECOND, 's']];

/** In its two largest units, and to the second at best: "2h 5m". @param {number} ms */
export function span(ms) {
  const first = UNITS.findIndex(([size]) => ms >= size);
  if (first < 0) return '0s';
  const [[size, unit], next] = UNITS.slice(first);
  const rest = next && Math.floor((ms % size) / next[0]);
  return `${Math.floor(ms / size)}${unit}${rest ? ` ${rest}${next[1]}` : ''}`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < SECOND) return `${Math.round(ms)}ms`;
  return ms < 10 * SECOND ? `${Number((ms / SECOND).toFixed(1))}s` : span(ms);
}

/** @param {Intl.DateTimeFormatOptions} options */
const formatter = (options) => new Intl.DateTimeFormat('en-GB', options);
const hourAndMinute = formatter({ hour: '2-digit', minute: '2-digit' });
const timeOfDay = formatter({ timeStyle: 'medium' });
const date = formatter({ weekday: 'short', day: 'numeric', month: 'short' });
const dayAndMonth = formatter({ day: 'numeric', month: 'short' });

/** @param {number} ms */
export const clockTime = (ms) => hourAndMinute.format(ms);
/** @param {number} ms */
export const exactTime = (ms) => timeOfDay.format(ms);

/** The time if it is within a day of `nowMs`, else the date. @param {number} ms @param {number} nowMs */
export const timeOrDate = (ms, nowMs) => (Math.abs(ms - nowMs) < DAY ? timeOfDay : dayAndMonth).format(ms);

/** In the viewer's zone, with the year unless it is that of `nowMs`. @param {number} ms @param {number} nowMs */
export function dateAndTime(ms, nowMs) {
  const year = new Date(ms).getFullYear();
  const suffix = year === new Date(nowMs).getFullYear() ? '' : ` ${year}`;
  return `${date.format(ms).replace(',', '')}${suffix}, ${timeOfDay.format(ms)}`;
}

/** What the clocks of its own zone show at a time that has an offset. @param {string} local @param {number} nowMs */
export function wallClock(local, nowMs) {
  return dateAndTime(Date.parse(`${local.slice(0, 10)}T12:00`), nowMs).slice(0, -8) + local.slice(11, 19);
}

/** "2030-01-31 09:00", with seconds unless they are 0. @param {number} ms @param {string} timeZone */
export const inZone = (ms, timeZone) =>
  new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'medium', timeZone }).format(ms).replace(/:00$/, '');

/** The server's sentences give times in UTC. @param {string} text @param {string | null} [zone] */
export function withLocalTimes(text, zone) {
  const known = zone && isKnownZone(zone) ? zone : viewerZone;
  const local = text.replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (time) => inZone(Date.parse(time), known));
  return local === text ? text : `${local} Times are in ${known}.`;
}

/** @param {string} timeZone */
export function isKnownZone(timeZone) {
  try {
    return Boolean(formatter({ timeZone }));
  } catch {
    return false;
  }
}

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** "a, b and others". @param {string[]} names @param {number} most */
export const someOf = (names, most) => names.slice(0, most).join(', ') + (names.length > most ? ' and others' : '');
