/* eslint-disable no-control-regex -- A terminal's codes are control characters. */

// Colours and moves of the cursor, titles and links, and changes of the character set.
const CODE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[=>78])/g;

/** A progress bar draws its line again after each carriage return, and the last drawing stays. */
const lastDrawing = (/** @type {string} */ line) => line.split('\r').findLast(Boolean) ?? '';

/** Output as a terminal would leave it, without colours. @param {string} text */
export const asPlainText = (text) => text.replace(CODE, '').split('\n').map(lastDrawing).join('\n');
