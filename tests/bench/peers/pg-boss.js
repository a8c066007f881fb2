// pg-boss's producers and worker: `node pg-boss.js install|submit|load|work`.
import { setTimeout as sleep } from "node:timers/promises";
import PgBoss from "pg-boss";
import { clients, database, deliver, inBulks, readJobs, timeSending } from "./shared.js";

const CONNECTIONS = 16;
const FETCHERS = 4;
const BATCH_SIZE = 500;
const POLL_MS = 5;

const boss = new PgBoss({ connectionString: database, max: CONNECTIONS, noScheduling: true });
await boss.start();

async function produce(items, senderCount, send) {
  await Promise.all(Array.from({ length: CONNECTIONS }, () => boss.getQueueSize("hook")));
  await timeSending(items, Array(senderCount).fill(send));
  await boss.stop({ graceful: false, destroy: true });
}

// work() fetches at most ten times a second, so a loop of one's own is faster and more punctual.
async function fetchForever() {
  for (;;) {
    const jobs = await boss.fetch("hook", BATCH_SIZE);
    if (jobs) {
      await Promise.all(jobs.map((job) => deliver(job.id, job.data)));
      await boss.complete(jobs.map((job) => job.id));
    } else {
      await sleep(POLL_MS);
    }
  }
}

const modes = {
  install: () => produce([], 0),

  async submit() {
    await produce(await readJobs(), clients, ({ due, url, json }) =>
      boss.send("hook", { due, url, json }, { startAfter: new Date(due) }),
    );
  },

  async load() {
    const entryOf = ({ due, url, json }) => ({
      name: "hook",
      data: { due, url, json },
      startAfter: new Date(due),
    });
    await produce(inBulks(await readJobs()), 2, (bulk) => boss.insert(bulk.map(entryOf)));
  },

  async work() {
    console.log("ready");
    await Promise.all(Array.from({ length: FETCHERS }, fetchForever));
  },
};

await modes[process.argv[2]]();
