// The failures that were dismissed in this browser.

import { refreshAll } from '../../api/events.js';

const KEY = `duewheel dismissed ${location.pathname}`;
const KEPT_MAX = 500;

/** @returns {string[]} */
const all = () => JSON.parse(localStorage.getItem(KEY) ?? '[]');

/** A run that is retried and fails again is a new failure. @param {Run} run */
const nameOf = (run) => `${run.id} ${run.finished_at}`;

/** @param {Run} run */
export const isDismissed = (run) => all().includes(nameOf(run));

/** @param {Run} run */
export function dismiss(run) {
  localStorage.setItem(KEY, JSON.stringify([...all(), nameOf(run)].slice(-KEPT_MAX)));
  refreshAll();
}
