// BullMQ's producers and worker: `node bullmq.js submit|load|flow|work`.
import { FlowProducer, Queue, Worker } from "bullmq";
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

async function carryOut(job) {
  if (job.name === "join") job.data.json = Object.values(await job.getChildrenValues());
  await deliver(job.id, job.data);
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

  /** The first job is the join of the others. */
  async flow() {
    const jobs = await readJobs();
    const producer = new FlowProducer({ connection });
    await producer.waitUntilReady();
    const due = Date.now();
    const [join, ...children] = jobs.map(({ id, url, json }, index) => ({
      name: index === 0 ? "join" : "hook",
      queueName: "jobs",
      data: { due, url, json },
      opts: { jobId: id, removeOnComplete: true },
    }));
    await timeSending([{ ...join, children }], [(flow) => producer.add(flow)]);
    await producer.close();
  },

  async work() {
    const options = { connection, concurrency: CONCURRENCY };
    const worker = new Worker("jobs", carryOut, options);
    await worker.waitUntilReady();
    console.log("ready");
  },
};

await modes[process.argv[2]]();
