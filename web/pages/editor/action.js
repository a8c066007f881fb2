// The fields of an action, for jobs and for alerts.

import { anyJson, headers, lineOrSecret, numbers, text, variables } from '../../ui/codecs.js';
import { row, wordsOr } from '../../ui/form.js';

/** @typedef {import('../../ui/form.js').Form} Form */
/** @typedef {import('../../lib/draft.js').Option & { fields: (form: Form, secrets: string[]) => View }} Action */

/** @param {string} name */
const asValue = (name) => JSON.stringify({ secret: name });

/** @param {string[]} secrets */
const secretHint = (secrets) =>
  `A value may be a secret: ${(secrets.length ? secrets.slice(0, 5) : ['NAME']).map(asValue).join(', ')}`;

/** @param {Form} form @param {string[]} secrets */
export const urlField = (form, secrets) =>
  form.field('/http/url', 'URL', {
    codec: lineOrSecret, blank: '""', placeholder: 'https://app.example/hook', suggestions: secrets.map(asValue),
  });

/** @param {Form} form */
export const commandField = (form) =>
  form.field('/command/run', 'Command line', { codec: text, blank: '""', rows: 3, isCode: true });

/** @type {Action} */
export const HTTP = {
  name: 'http',
  label: 'Webhook',
  start: '""',
  fields: (form, secrets) => [
    urlField(form, secrets),
    row(
      form.field('/http/method', 'Method', {
        options: wordsOr('by the body', ['GET', 'POST', 'PUT', 'PATCH', 'DELETE']), hint: 'POST with one, else GET.',
      }),
      form.field('/http/sign/secret', 'Sign with the secret', { suggestions: secrets }),
      form.field('/http/ok', 'Statuses that succeed', { codec: numbers, placeholder: '2xx' })),
    row(
      form.field('/http/headers', 'Headers', {
        codec: headers, rows: 3, isCode: true, placeholder: 'Name: value', hint: secretHint(secrets),
      }),
      form.draft.get('/http/body')
        ? form.field('/http/body', 'Body', { codec: text, blank: '""', rows: 3, isCode: true })
        : form.field('/http/json', 'JSON body', { codec: anyJson, rows: 3, isCode: true })),
  ],
};

/** @type {Action} */
export const COMMAND = {
  name: 'command',
  label: 'Command',
  start: '""',
  fields: (form, secrets) => [
    commandField(form),
    row(
      form.field('/command/cwd', 'Folder'),
      form.field('/command/env', 'Environment', {
        codec: variables, rows: 2, placeholder: 'NAME=value', hint: secretHint(secrets),
      })),
  ],
};

/** @type {Action} */
export const TASK = {
  name: 'task',
  label: 'Task',
  start: '{}',
  fields: (form) =>
    form.field('/task', 'Task as JSON', {
      codec: anyJson, blank: '{}', rows: 5, isCode: true, hint: 'Your own workers lease it from an external pool.',
    }),
};

/** @type {Action} */
export const STEPS = {
  name: 'steps',
  label: 'Steps',
  start: '[{"name":"first","http":""}]',
  fields: (form) =>
    form.field('/steps', 'Steps as JSON', {
      codec: anyJson, blank: '[]', rows: 10, isCode: true,
      hint: 'Each is handed the output of the one before. A step may have "in", "stop_on", "always" and "each".',
    }),
};

/** @type {Action} */
export const HEARTBEAT = {
  name: 'heartbeat',
  label: 'Heartbeat',
  start: '{"within":"1h"}',
  fields: (form) =>
    form.field('/heartbeat/within', 'Expect a ping within', {
      blank: '""', hint: 'Nothing runs here. The job gets a URL, which your work calls when it is done.',
    }),
};

/** @param {Form} form @param {Action[]} actions @param {string[]} secrets The names to offer. */
export const actionFields = (form, actions, secrets) =>
  [form.choice('Kind of action', actions), form.draft.chosen(actions).fields(form, secrets)];
