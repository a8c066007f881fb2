// BullMQ's producers and worker: `node bullmq.js submit|load|work`.
import { Queue, Worker } from "bullmq";
import { clients, deliver, inBulks, port, readJobs, timeSending } from "./shared.js";

// Few connections let Redis read many commands at once, and sync once for all of them.
const CONNECTIONS = 4;
const CONCURRENCY = 256;

const connection = { host: "127.0.0.1", port };

function optionsFor(due, jobId) {
  const timestamp = Date.now();
  return { jobId, timestamp, delay: Math.max(due - timestamp, 0), removeOnComplete: true };
}

async function produce(items, senderCount, send) {
  const queues = Array.from({ length: CONNECTIONS }, () => new Queue("jobs", { connection }));
  await Promise.all(queues.map((queue) => queue.waitUntilReady()));
  const senders = Array.from(
    { length: senderCount },
    (_, index) => (item) => send(queues[index % CONNECTIONS], item),
  );
  await timeSending(items, senders);
  await Promise.all(queues.map((queue) => queue.close()));
}

const modes = {
  async submit() {
    await produce(await readJobs(), clients, (queue, { due, url, json }) =>
      queue.add("hook", { due, url, json }, optionsFor(due)),
    );
  },

  async load() {
    const bulks = inBulks(await readJobs());
    const entryOf = ({ id, ...data }) => ({ name: "hook", data, opts: optionsFor(data.due, id) });
    await produce(bulks, CONNECTIONS, (queue, bulk) => queue.addBulk(bulk.map(entryOf)));
  },

  async work() {
    const options = { connection, concurrency: CONCURRENCY };
    const worker = new Worker("jobs", async (job) => void (await deliver(job.id, job.data)), options);
    await worker.waitUntilReady();
    console.log("ready");
  },
};

await modes[process.argv[2]]();
