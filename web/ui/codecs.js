// How a JSON value appears in a field, and how what is typed there becomes JSON again.

import { inZone, isKnownZone } from '../lib/format.js';
import * as json from '../lib/json.js';

/**
 * `show` gives undefined for a value that it cannot show in full. `read` throws a SyntaxError.
 * @typedef {{ show: (value: string) => string | undefined, read: (typed: string) => string }} Codec
 */

/** @param {string} typed */
const linesOf = (typed) => typed.split('\n').map((line) => line.trim()).filter(Boolean);

/** @param {unknown} value @returns {value is string} */
const isPlainLine = (value) => typeof value === 'string' && value === value.trim() && !/[\r\n]/.test(value);

/** Text to the letter. A browser's fields would drop a carriage return. @type {Codec} */
export const text = {
  show(value) {
    const parsed = JSON.parse(value);
    return typeof parsed === 'string' && !parsed.includes('\r') ? parsed : undefined;
  },
  read: (typed) => JSON.stringify(typed),
};

/** One line, without the spaces around it. @type {Codec} */
export const line = {
  show: (value) => (isPlainLine(JSON.parse(value)) ? JSON.parse(value) : undefined),
  read: (typed) => JSON.stringify(typed.trim()),
};

/** Text that would be refused if it were typed cannot be edited. @param {RegExp} refused @param {string} value */
function plainLine(refused, value) {
  const shown = line.show(value);
  return refused.test(shown ?? '') ? undefined : shown;
}

/** Anything but a number goes on as text, for the server to explain. @type {Codec} */
export const number = {
  show: (value) => (/^[-\d]/.test(value) ? value : line.show(value)),
  read: (typed) => (/^\s*-?(0|[1-9]\d*)(\.\d+)?\s*$/.test(typed) ? typed.trim() : line.read(typed)),
};

/** @type {Codec} */
export const anyJson = {
  show: json.indent,
  read(typed) {
    JSON.parse(typed);
    return json.compact(typed);
  },
};

/** @type {Codec} */
export const jsonObject = {
  show: json.indent,
  read(typed) {
    if (!typed.trim().startsWith('{')) throw new SyntaxError('write a JSON object, which starts with {');
    return anyJson.read(typed);
  },
};

/** A list, with an item on each line. @type {Codec} */
export const lines = {
  show(value) {
    const parsed = JSON.parse(value);
    return Array.isArray(parsed) && parsed.every(isPlainLine) ? parsed.join('\n') : undefined;
  },
  read: (typed) => JSON.stringify(linesOf(typed)),
};

/** A list of numbers or words, parted by commas or spaces. @type {Codec} */
export const numbers = {
  show(value) {
    const parsed = JSON.parse(value);
    return Array.isArray(parsed) && parsed.every((item) => /^\w+$/.test(item)) ? parsed.join(', ') : undefined;
  },
  read: (typed) => `[${typed.split(/[\s,]+/).filter(Boolean).map(number.read).join(',')}]`,
};

/** A line, or {"secret":"NAME"} in its place. @type {Codec} */
export const lineOrSecret = {
  show: (value) => (/^\{"secret":"[^"]*"\}$/.test(value) ? value : plainLine(/\{\s*["']?secret\b/, value)),
  read(typed) {
    const [, name] = /^\s*\{\s*"secret"\s*:\s*("[^"\\]+")\s*\}\s*$/.exec(typed) ?? [];
    if (name) return `{"secret":${name}}`;
    if (/\{\s*["']?secret\b/.test(typed)) throw new SyntaxError('a secret is the whole value: {"secret":"NAME"}');
    return line.read(typed);
  },
};

const FURTHER_LABEL = /[,;\s][\w.-]+\s*=/;

/** @type {Codec} */
const labelValue = {
  show: (value) => plainLine(FURTHER_LABEL, value),
  read(typed) {
    if (FURTHER_LABEL.test(typed.trim())) throw new SyntaxError('write each label on a line of its own');
    return line.read(typed);
  },
};

/** A map, with a pair on each line. @param {string} separator @param {Codec} values @returns {Codec} */
const pairs = (separator, values) => ({
  show(value) {
    const all = [...json.members(value)].map(([name, member]) => [name, values.show(member)]);
    const fits = value.startsWith('{') && all.flat().every(isPlainLine);
    return fits ? all.map((pair) => pair.join(separator)).join('\n') : undefined;
  },
  read(typed) {
    const all = new Map();
    for (const pair of linesOf(typed)) {
      const at = pair.indexOf(separator.trim());
      const name = pair.slice(0, at).trim();
      if (at < 1 || name.startsWith('{')) throw new SyntaxError(`write each line as name${separator}value`);
      if (all.has(name)) throw new SyntaxError(`${name} is there twice`);
      all.set(name, values.read(pair.slice(at + 1)));
    }
    return json.object(all);
  },
});

export const labels = pairs('=', labelValue);
export const headers = pairs(': ', lineOrSecret);
export const variables = pairs('=', lineOrSecret);

/** A stored time reads back in UTC, and is shown as the zone's clocks have it. @param {string} zone @returns {Codec} */
export const timeIn = (zone) => ({
  ...line,
  show(value) {
    const shown = line.show(value);
    return shown?.endsWith('.000Z') && zone && isKnownZone(zone) ? inZone(Date.parse(shown), zone) : shown;
  },
});
