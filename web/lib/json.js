// Edits JSON as text. JSON.parse would round long numbers, rewrite others and reorder keys, while
// a job's payload has to arrive as it was written. Every function here takes well-formed JSON.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;

/** @param {string} text @returns {string[]} */
const tokens = (text) => text.match(TOKEN) ?? [];
/** @param {string | undefined} token */
const opens = (token) => token === '{' || token === '[';
/** @param {string | undefined} token */
const closes = (token) => token === '}' || token === ']';

/** @param {string} text */
export const compact = (text) => tokens(text).join('');

/** @param {string} text */
export function indent(text) {
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(depth)}`;
  const spaced = tokens(text).map((token, index, all) => {
    depth += Number(opens(token)) - Number(closes(token));
    if (opens(token)) return closes(all[index + 1]) ? token : token + newLine();
    if (closes(token)) return opens(all[index - 1]) ? token : newLine() + token;
    if (token === ',') return token + newLine();
    return token === ':' ? ': ' : token;
  });
  return spaced.join('');
}

/**
 * The text of each member of an object; anything else has none.
 * @param {string | undefined} text @returns {Map<string, string>}
 */
export function members(text) {
  const found = new Map();
  const all = tokens(text ?? '');
  if (all[0] !== '{') return found;
  let depth = 0;
  let start = 1;
  all.forEach((token, index) => {
    depth += Number(opens(token)) - Number(closes(token));
    if (index > start && (depth === 0 || (depth === 1 && token === ','))) {
      found.set(JSON.parse(all[start]), all.slice(start + 2, index).join(''));
      start = index + 1;
    }
  });
  return found;
}

/** @param {Iterable<[string, string]>} entries Names, and the text of their values. */
export function object(entries) {
  return `{${[...entries].map(([name, text]) => `${JSON.stringify(name)}:${text}`).join(',')}}`;
}

/** @param {string | undefined} text @param {string[]} path @returns {string | undefined} */
export function get(text, [name, ...rest]) {
  return name === undefined ? text : get(members(text).get(name), rest);
}

/**
 * Undefined removes the member, and any object that this leaves empty.
 * @param {string | undefined} text @param {string[]} path @param {string | undefined} value
 * @returns {string}
 */
export function set(text, [name, ...rest], value) {
  const all = members(text);
  const inner = rest.length ? set(all.get(name), rest, value) : value;
  if (inner === undefined || (rest.length && inner === '{}')) all.delete(name);
  else all.set(name, inner);
  return object(all);
}

/** @param {string} text @param {string[]} names */
export const only = (text, names) => object([...members(text)].filter(([n]) => names.includes(n)));

/** @param {string} text @param {string[]} names */
export const omit = (text, names) => object([...members(text)].filter(([n]) => !names.includes(n)));
