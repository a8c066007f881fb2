// A user of the Node library, for test_sdk.py. sdk_user.py does the same in Python.

import { once } from 'node:events';
import { get } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

import { Client, DuewheelError, Failure, Worker, isSigned } from 'duewheel';

/** Does what the payload says. */
async function handle(task) {
  const orders = task.payload;
  if (orders.log) await task.log(orders.log);
  if (orders.fetch) return text((await once(get(orders.fetch, { agent: false }), 'response'))[0]);
  if (orders.await_loss) await once(task.lost, 'abort');
  if (orders.fail) throw new Failure('refused', orders.fail);
  if (orders.crash) throw new RangeError(orders.crash);
  if (orders.size) return 'x'.repeat(orders.size);
  return { job: task.job, attempt: task.attempt, input: task.input };
}

const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

async function call(client, name, args, named) {
  const options = Object.fromEntries(Object.entries(named).map(([key, value]) => [camelCase(key), value]));
  if (name === 'is_signed') return isSigned(...args, options);
  const value = await client[camelCase(name)](...args, options);
  if (!value[Symbol.asyncIterator]) return value;
  const items = [];
  for await (const item of value) items.push(item);
  return items;
}

async function answerCalls(client) {
  for await (const line of createInterface({ input: process.stdin })) {
    const answer = await call(client, ...JSON.parse(line)).catch((error) => {
      if (!(error instanceof DuewheelError)) throw error;
      return { raised: error.code, status: error.status, detail: error.detail, errors: error.errors };
    });
    console.log(JSON.stringify(answer));
  }
}

const [role, settings] = [process.argv[2], JSON.parse(process.argv[3])];
if (role === 'worker') await new Worker(new Client(), 'tasks', handle, settings).run();
else await answerCalls(new Client(settings));
