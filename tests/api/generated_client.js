// Submits, lists and cancels a job, with types that test_openapi.py generates from /openapi.json.
import createClient from 'openapi-fetch';

const [baseUrl, token] = process.argv.slice(2);
/** @type {import('openapi-fetch').Client<import('./duewheel.js').paths>} */
const api = createClient({ baseUrl, headers: { 'X-Api-Key': token } });

const submitted = await api.POST('/v1/jobs', {
  body: { in: '14d', labels: { user: '42' }, http: { url: baseUrl, json: { user: 42 } } },
});
if (submitted.error) throw new Error(submitted.error.detail);
const { id } = submitted.data;

const listed = await api.GET('/v1/jobs', { params: { query: { label: ['user=42'], state: ['active', 'paused'] } } });
const cancelled = await api.DELETE('/v1/jobs/{id}', { params: { path: { id } } });
const missing = await api.GET('/v1/jobs/{id}', { params: { path: { id: 'missing' } } });

// @ts-expect-error The types know which words a field takes.
const refused = await api.POST('/v1/jobs', { body: { task: 1, overlap: 'sometimes' } });

console.log(JSON.stringify({
  id,
  listed: listed.data?.items.map((job) => job.id),
  cancelled: cancelled.data?.state,
  missing: missing.error?.code,
  refused: refused.error?.errors?.[0].pointer,
}));
