// Graphile Worker's producers and worker: `node graphile-worker.js install|submit|load|work`.
import { Logger, makeWorkerUtils, run } from "graphile-worker";
import { clients, database, deliver, inBulks, readJobs, timeSending } from "./shared.js";

const CONNECTIONS = 16;

const options = {
  logger: new Logger(() => () => {}),
  noHandleSignals: true,
  preset: {
    worker: {
      connectionString: database,
      maxPoolSize: CONNECTIONS,
      concurrentJobs: 256,
      // Only polling finds a job that was stored before its time.
      pollInterval: 2,
      localQueue: { size: 1000 },
      completeJobBatchDelay: 50,
      failJobBatchDelay: 0,
    },
  },
};

async function produce(items, senderCount, send) {
  const utils = await makeWorkerUtils(options);
  await utils.migrate();
  const connect = () => utils.withPgClient((client) => client.query("SELECT 1"));
  await Promise.all(Array.from({ length: CONNECTIONS }, connect));
  await timeSending(
    items,
    Array(senderCount).fill((item) => send(utils, item)),
  );
  await utils.release();
}

const modes = {
  install: () => produce([], 0),

  async submit() {
    await produce(await readJobs(), clients, (utils, { due, url, json }) =>
      utils.addJob("hook", { due, url, json }, { runAt: new Date(due) }),
    );
  },

  async load() {
    const entryOf = ({ due, url, json }) => ({
      identifier: "hook",
      payload: { due, url, json },
      runAt: new Date(due),
    });
    await produce(inBulks(await readJobs()), 2, (utils, bulk) => utils.addJobs(bulk.map(entryOf)));
  },

  async work() {
    const hook = async (payload, { job }) => void (await deliver(job.id, payload));
    await run({ ...options, taskList: { hook } });
    console.log("ready");
  },
};

await modes[process.argv[2]]();
