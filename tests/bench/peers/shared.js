// What the peers' clients and workers share.
import { text } from "node:stream/consumers";
import { Pool } from "undici";

export const clients = Number(process.env.BENCH_CLIENTS);
export const port = Number(process.env.BENCH_PORT);
export const database = process.env.BENCH_DATABASE;
const payload = JSON.parse(process.env.BENCH_PAYLOAD);
const pools = new Map();
const BULK_SIZE = 1000;

/** The jobs on stdin, each a line `ID DUE_MS URL`. */
export async function readJobs() {
  const lines = (await text(process.stdin)).split("\n");
  return lines.map((line) => {
    const [id, due, url] = line.split(" ");
    return { id, due: Number(due), url, json: payload };
  });
}

export function inBulks(jobs) {
  return Array.from({ length: Math.ceil(jobs.length / BULK_SIZE) }, (_, index) =>
    jobs.slice(index * BULK_SIZE, (index + 1) * BULK_SIZE),
  );
}

/** Has each of the senders take the next item when it is free, and prints the seconds. */
export async function timeSending(items, senders) {
  const queue = items.values();
  const started = performance.now();
  await Promise.all(
    senders.map(async (send) => {
      for (const item of queue) await send(item);
    }),
  );
  console.log((performance.now() - started) / 1000);
}

function routeTo(url) {
  if (!pools.has(url)) {
    const { origin, pathname } = new URL(url);
    const options = { connections: clients, connect: { rejectUnauthorized: false } };
    pools.set(url, { pool: new Pool(origin, options), path: pathname });
  }
  return pools.get(url);
}

/** Sends the webhook. dispatch() is undici's cheapest way, as it makes no stream of the reply. */
export function deliver(id, { due, url, json }) {
  const { pool, path } = routeTo(url);
  const headers = {
    "Content-Type": "application/json",
    "Duewheel-Job": id,
    "Duewheel-Due": new Date(due).toISOString(),
  };
  return new Promise((onComplete, onError) => {
    const goOn = () => true;
    pool.dispatch(
      { path, method: "POST", headers, body: JSON.stringify(json) },
      { onConnect: goOn, onHeaders: goOn, onData: goOn, onComplete, onError },
    );
  });
}
