// A job, pool or alert that is being edited, as JSON text. An edit touches only its own member.

import * as json from './json.js';

/** An action may be written as just its main member. @type {Record<string, string | undefined>} */
export const MAIN_MEMBER = { http: 'url', command: 'run' };

/**
 * One of several kinds, such as of action. `name` is the member that marks it, `start` that member's
 * first value, and `uses` the others that go with it. What it `owns` means something else to other kinds.
 * @typedef {{ name: string, label: string, start?: string, uses?: string[], owns?: string[] }} Option
 */

/** @param {string} pointer */
const pathOf = (pointer) => pointer.split('/').slice(1);

export class Draft {
  /** What `choose` took out, by option. @type {Map<string, string>} */
  #setAside = new Map();

  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  /** The text with a short action spelled out. @param {string} name */
  #spelledOut(name) {
    const main = MAIN_MEMBER[name];
    const value = json.get(this.text, [name]);
    const isShort = main && value && (!value.startsWith('{') || json.get(value, ['secret']));
    return isShort ? json.set(this.text, [name], json.object([[main, value]])) : this.text;
  }

  /** The JSON text there. Null counts as absent, as it does for the API. @param {string} pointer */
  get(pointer) {
    const path = pathOf(pointer);
    const value = json.get(path.length > 1 ? this.#spelledOut(path[0]) : this.text, path);
    return value === 'null' ? undefined : value;
  }

  /** The value there, for one that is plain text. @param {string} pointer @returns {string} */
  word(pointer) {
    return String(JSON.parse(this.get(pointer) ?? '""'));
  }

  /** @param {string} pointer @param {string | undefined} value */
  set(pointer, value) {
    if (!pointer) {
      this.text = value ?? '{}';
      return;
    }
    const path = pathOf(pointer);
    const [name, member] = path;
    const staysShort = member && member === MAIN_MEMBER[name] && !this.get(`/${name}`)?.startsWith('{');
    this.text = staysShort
      ? json.set(this.text, [name], value)
      : json.set(member ? this.#spelledOut(name) : this.text, path, value);
  }

  /** The one whose member is there, else the first. @template {Option} T @param {T[]} options */
  chosen(options) {
    return options.find(({ name }) => (this.get(`/${name}`) ?? 'false') !== 'false') ?? options[0];
  }

  /** Choosing an option again brings back what it held. @param {Option[]} options @param {Option} next */
  choose(options, next) {
    const last = this.chosen(options);
    if (last === next) return;
    const dropped = [last.name, ...(last.uses ?? []), ...(last.owns ?? [])]
      .filter((name) => !next.uses?.includes(name) || last.owns?.includes(name));
    this.#setAside.set(last.name, json.only(this.text, dropped));
    this.text = json.omit(this.text, dropped);
    this.set(`/${next.name}`, next.start);
    for (const [name, value] of json.members(this.#setAside.get(next.name))) this.set(`/${name}`, value);
  }
}
