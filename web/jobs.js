/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} state
 * @property {string} summary
 * @property {string | null} next_run_at
 * @property {{state: string} | null} last_run
 */

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Job} job */
function jobRow(job) {
  const row = document.createElement("tr");
  const nextRun = job.next_run_at && new Date(job.next_run_at).toLocaleString();
  for (const text of [job.id, job.state, job.summary, nextRun, job.last_run?.state]) {
    row.insertCell().textContent = text ?? "";
  }
  return row;
}

/**
 * @param {string} token
 * @returns {Promise<{items: Job[], next: string | null}>}
 */
async function fetchJobs(token) {
  const reply = await fetch("v1/jobs", { headers: { "X-Api-Key": token } });
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.detail);
  return body;
}

/**
 * @param {Job[]} jobs
 * @param {string} note
 */
function show(jobs, note) {
  element("rows").replaceChildren(...jobs.map(jobRow));
  element("jobs").hidden = jobs.length === 0;
  element("note").textContent = note;
}

element("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = /** @type {HTMLInputElement} */ (element("token")).value.trim();
  try {
    const { items, next } = await fetchJobs(token);
    const count = items.length === 1 ? "1 job" : `${items.length} jobs`;
    show(items, next ? `The newest ${count}.` : `${count}.`);
  } catch (error) {
    show([], `Cannot list the jobs: ${/** @type {Error} */ (error).message}.`);
  }
});

export {};
