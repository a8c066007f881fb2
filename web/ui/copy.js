import { apiUrl } from '../api/client.js';
import { h } from '../lib/dom.js';
import { codeBlock } from './blocks.js';
import { button } from './buttons.js';
import { openDialog } from './dialog.js';
import { toast } from './toast.js';

/** @param {string} text */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * The token is left to the shell.
 * @param {{ method: string, path: string, body: string, headers?: Record<string, string> }} request
 */
export const asCurl = ({ method, path, body, headers = {} }) =>
  [
    `curl -X ${method} ${quoted(apiUrl(path))}`,
    '-H "X-Api-Key: $DUEWHEEL_TOKEN"',
    ...Object.entries(headers).map(([name, value]) => `-H ${quoted(`${name}: ${value}`)}`),
    `-d ${quoted(body)}`,
  ].join(' \\\n  ');

/** Browsers offer the clipboard only on https and localhost. @param {string} label @param {() => string} text */
export function copyButton(label, text) {
  async function copy() {
    const value = text();
    try {
      await navigator.clipboard.writeText(value);
      toast('Copied', 'good');
    } catch {
      openDialog({ title: 'Select and copy this', body: () => codeBlock(label, value) });
    }
  }
  return button(label, copy, { icon: 'copy' });
}

/**
 * For a token, which the server cannot show again.
 * @param {{ title: string, about: string, label: string }} words @param {string} text
 */
export const showOnce = ({ title, about, label }, text) =>
  openDialog({ title, body: () => [h('p', about), codeBlock(label, text), h('div', copyButton('Copy', () => text))] });
