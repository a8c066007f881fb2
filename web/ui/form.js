// Fields over a draft, with each fault beside the field that it is about.

import { faultAt } from '../api/problem.js';
import { h } from '../lib/dom.js';
import { Draft, MAIN_MEMBER } from '../lib/draft.js';
import { notice } from './blocks.js';
import { segments, whileBusy } from './buttons.js';
import { line } from './codecs.js';
import { icon } from './icons.js';

/**
 * An empty field leaves its member out, unless it has a `blank` to write.
 * @typedef {{ hint?: View, placeholder?: string, codec?: import('./codecs.js').Codec, rows?: number,
 *   options?: [string, string][], blank?: string, isCode?: boolean, isFixed?: boolean,
 *   type?: string, suggestions?: string[] }} FieldOptions
 */

/** @param {Fault} fault @param {string} pointer */
function isAbout(fault, pointer) {
  const shortFor = `${fault.pointer}/${MAIN_MEMBER[fault.pointer.slice(1)]}`;
  return `${fault.pointer}/`.startsWith(`${pointer}/`) || shortFor === pointer;
}

/** @param {string} word @returns {[string, string]} */
const asSent = (word) => [word, word];

/**
 * Options after one for "not stated".
 * @param {string} unstated @param {string[]} words @returns {[string, string][]}
 */
export const wordsOr = (unstated, words) => [['', unstated], ...words.map(asSent)];

/** With one more for a value that is not among them. @param {[string, string][]} options @param {string} value */
export const optionTags = (options, value) =>
  (options.some(([word]) => word === value) ? options : [...options, asSent(value)])
    .map(([word, text]) => h('option', { value: word }, text));

/** @param {Fault[]} faults */
export const faultList = (faults) =>
  faults.map(({ pointer, detail, line: number }) =>
    h('p', number ? `Line ${number}: ` : pointer && [h('code', pointer.slice(1)), ' '], detail));

let formCount = 0;

export class Form {
  #id = `form${++formCount}`;
  /** What was typed, which the draft holds only in its tidied form. @type {Map<string, string>} */
  #typed = new Map();
  /** Why what was typed is not in the draft. @type {Map<string, string>} */
  #unreadable = new Map();
  /** The faults that a field has shown in this drawing. @type {Set<Fault>} */
  #placed = new Set();
  /** @type {Fault[]} */
  faults = [];

  /** @param {string} text @param {Element} root @param {() => void} redraw */
  constructor(text, root, redraw) {
    this.draft = new Draft(text);
    this.root = root;
    this.redraw = redraw;
  }

  /**
   * Changes the draft or the view by other means than the fields. It is refused while a field holds
   * something that the draft lacks, which would be lost.
   * @param {() => void} change
   */
  rearrange(change) {
    return this.submit(() => {
      this.requireValid();
      this.restart(change);
    });
  }

  /** The same, but it drops what was typed. @param {() => void} change */
  restart(change) {
    change();
    this.#typed.clear();
    this.#unreadable.clear();
    this.faults = [];
    this.redraw();
  }

  /** @param {string} pointer */
  wasTypedIn(pointer) {
    return this.#typed.has(pointer);
  }

  requireValid() {
    const [first] = this.#unreadable;
    if (first) throw faultAt(...first);
    // A date without its time reads as an empty field.
    const partial = [...this.root.querySelectorAll('input')].find(({ validity }) => validity.badInput);
    if (partial) throw faultAt(partial.name, 'fill in all of this, or none of it');
  }

  /** The text of a field that has to be filled before a request can be made. @param {string} pointer */
  required(pointer) {
    const word = this.draft.word(pointer);
    if (word) return word;
    throw faultAt(pointer, 'fill this in');
  }

  /** If `act` is refused, the form shows why. @param {() => unknown} act */
  submit(act) {
    return whileBusy(this.root, act, ({ faults }) => this.#blame(faults));
  }

  /** The <form> around the fields. @param {string} selector @param {() => unknown} act @param {View[]} content */
  tag(selector, act, ...content) {
    /** @param {SubmitEvent} event */
    const onsubmit = (event) => {
      event.preventDefault();
      this.submit(() => {
        this.faults = [];
        this.requireValid();
        return act();
      });
    };
    return h(selector, { onsubmit, novalidate: true }, content);
  }

  /** @param {Fault[]} faults */
  #blame(faults) {
    this.faults = faults;
    this.redraw();
    const invalid = [...this.root.querySelectorAll('[aria-invalid]')];
    for (const field of invalid) field.closest('details')?.setAttribute('open', '');
    if (invalid[0] instanceof HTMLElement) invalid[0].focus();
    else this.root.querySelector('[role=alert]')?.scrollIntoView({ block: 'center' });
  }

  /** @param {string} pointer @param {string | undefined} value */
  #write(pointer, value) {
    this.draft.set(pointer, value);
    this.faults = this.faults.filter((fault) => fault.pointer && !isAbout(fault, pointer));
    this.redraw();
  }

  /** @param {string} pointer @param {string} typed @param {FieldOptions} options */
  #type(pointer, typed, { codec = line, blank }) {
    this.#typed.set(pointer, typed);
    this.#unreadable.delete(pointer);
    try {
      this.#write(pointer, typed.trim() ? codec.read(typed) : blank);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      this.#unreadable.set(pointer, error.message);
      this.redraw();
    }
  }

  /** @param {string} pointer */
  #complaint(pointer) {
    const faults = this.faults.filter((fault) => isAbout(fault, pointer));
    for (const fault of faults) this.#placed.add(fault);
    const details = faults.map(({ detail, line: number, pointer: at }) =>
      [number && `Line ${number}`, at.slice(pointer.length + 1), detail].filter(Boolean).join(': '));
    return details.length > 0 && details.map((detail) => h('span.complaint', icon('warning'), h('span', detail)));
  }

  /** @param {string} pointer @param {string} label @param {FieldOptions} [options] */
  field(pointer, label, options = {}) {
    const { codec = line, rows } = options;
    const id = this.#id + pointer.replaceAll('/', '-');
    const value = this.draft.get(pointer);
    const shown = this.#typed.get(pointer) ?? (value === undefined ? '' : codec.show(value));
    const complaint = this.#complaint(pointer);
    const hint = shown === undefined ? 'This field cannot edit such a value, and keeps it as it is.' : options.hint;
    const props = {
      id,
      name: pointer,
      value: shown ?? value,
      rows,
      type: options.type,
      list: options.suggestions && `${id}-list`,
      placeholder: options.placeholder,
      readonly: shown === undefined || options.isFixed,
      autocomplete: 'off',
      autocapitalize: 'off',
      spellcheck: 'false',
      'data-code': options.isCode,
      'aria-invalid': complaint && 'true',
      'aria-describedby': `${id}-note`,
      oninput: (/** @type {{ target: HTMLInputElement }} */ event) => this.#type(pointer, event.target.value, options),
    };
    const control = options.options
      ? h('select', props, optionTags(options.options, shown ?? ''))
      : h(rows ? 'textarea' : 'input', props);
    return h('div.field', { key: pointer }, h('label', { for: id }, label), control,
      options.suggestions && h('datalist', { id: props.list }, options.suggestions.map((word) => h('option', word))),
      h('small', { id: `${id}-note` }, complaint || hint));
  }

  /** Writes true, or leaves the member out. @param {string} pointer @param {string} label */
  checkbox(pointer, label) {
    const checked = this.draft.get(pointer) === 'true';
    const onchange = () => this.#write(pointer, checked ? undefined : 'true');
    return h('label.check', { key: pointer }, h('input', { type: 'checkbox', checked, onchange }), label);
  }

  /**
   * Writes a list of the words that are ticked.
   * @param {string} pointer @param {string} legend @param {[string, string][]} options
   */
  checkboxes(pointer, legend, options) {
    /** @type {string[]} */
    const ticked = JSON.parse(this.draft.get(pointer) ?? '[]');
    const boxes = options.map(([word, label]) => {
      const checked = ticked.includes(word);
      const toggled = checked ? ticked.filter((other) => other !== word) : [...ticked, word];
      const onchange = () => this.#write(pointer, JSON.stringify(toggled));
      return h('label.check', h('input', { type: 'checkbox', checked, onchange }), label);
    });
    return h('fieldset.field', h('legend', legend), h('div.checks', boxes), h('small', this.#complaint(pointer)));
  }

  /** @param {string} label @param {import('../lib/draft.js').Option[]} options */
  choice(label, options) {
    const chosen = this.draft.chosen(options).name;
    return segments(label, options.map((option) => [option.name, option.label]), chosen, (name) =>
      this.rearrange(() => this.draft.choose(options, options.find((option) => option.name === name) ?? options[0])));
  }

  /** The faults that no field has shown, so it is drawn after them. */
  otherFaults() {
    const others = this.faults.filter((fault) => !this.#placed.has(fault));
    this.#placed.clear();
    return others.length > 0 && notice('bad', faultList(others));
  }
}

/** Fields side by side. @param {View[]} fields */
export const row = (...fields) => h('div.fields', fields);
