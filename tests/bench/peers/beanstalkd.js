// beanstalkd's producers and workers: `node beanstalkd.js submit|arm|work`.
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { clients, deliver, port, readJobs, timeSending } from "./shared.js";

const SECONDS_TO_RUN = 300;

/** A connection with one command under way at a time. No body here holds a line end. */
class Link {
  #socket = connect({ host: "127.0.0.1", port, noDelay: true }).setEncoding("utf8");
  #received = "";
  #onReply;

  static async open() {
    const link = new Link();
    link.#socket.on("data", (text) => link.#receive(text));
    await once(link.#socket, "connect");
    return link;
  }

  #receive(text) {
    this.#received += text;
    const lines = this.#received.split("\r\n");
    if (lines.length <= (lines[0].startsWith("RESERVED") ? 2 : 1)) return;
    this.#received = "";
    this.#onReply(lines);
  }

  async ask(command, expected) {
    this.#socket.write(`${command}\r\n`);
    const [head, body] = await new Promise((resolve) => (this.#onReply = resolve));
    const [word, id] = head.split(" ");
    if (word !== expected) throw new Error(`beanstalkd answered ${head}`);
    return { id, body };
  }

  put({ due, url, json }) {
    const body = JSON.stringify({ due, url, json });
    const delay = Math.max(Math.ceil((due - Date.now()) / 1000), 0);
    return this.ask(`put 0 ${delay} ${SECONDS_TO_RUN} ${body.length}\r\n${body}`, "INSERTED");
  }

  close() {
    this.#socket.end();
  }
}

const openLinks = () => Promise.all(Array.from({ length: clients }, Link.open));

async function produce(send) {
  const jobs = await readJobs();
  const links = await openLinks();
  await timeSending(
    jobs,
    links.map((link) => (job) => send(link, job)),
  );
  for (const link of links) link.close();
}

async function work(link) {
  for (;;) {
    const { id, body } = await link.ask("reserve", "RESERVED");
    await deliver(id, JSON.parse(body));
    await link.ask(`delete ${id}`, "DELETED");
  }
}

const modes = {
  submit: () => produce((link, job) => link.put(job)),

  // A delay is in whole seconds, so a job is put a second ahead, and is due a second after that.
  arm: () =>
    produce(async (link, job) => {
      await sleep(Math.max(job.due - 1000 - Date.now(), 0));
      await link.put({ ...job, due: Date.now() + 1000 });
    }),

  async work() {
    const links = await openLinks();
    console.log("ready");
    await Promise.all(links.map(work));
  },
};

await modes[process.argv[2]]();
