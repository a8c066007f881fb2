import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 60_000;

/** Gives the first result of `look` that is truthy. */
export async function eventually(look) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(25)) {
    const result = await look();
    if (result) return result;
  }
  throw new Error(`This never came true: ${look}`);
}

/** The real binary, named by DUEWHEEL_BINARY, in a home folder of its own. */
export class Server {
  home = mkdtempSync(join(tmpdir(), 'duewheel-'));
  address = '127.0.0.1:0';
  #log = '';

  /** Started again, it keeps its address. */
  async start(...flags) {
    assert(process.env.DUEWHEEL_BINARY, 'set DUEWHEEL_BINARY to the program to test');
    const data = join(this.home, 'data');
    const options = ['--listen', this.address, '--data', data, '--allow-commands', '--stop-commands',
      '--shutdown-grace', '1s', ...flags];
    const kept = Object.entries(process.env).filter(([name]) => /^PATH$|^G_SLICE$|SAN_OPTIONS$/.test(name));
    const env = { ...Object.fromEntries(kept), HOME: this.home, TZ: 'UTC' };
    this.process = spawn(resolve(process.env.DUEWHEEL_BINARY), ['serve', ...options], { env, cwd: this.home });
    this.process.stderr.on('data', (text) => (this.#log = (this.#log + text).slice(-20_000)));
    this.exit = once(this.process, 'close');
    const [line] = await Promise.race([once(createInterface(this.process.stdout), 'line'), this.exit]);
    assert.match(String(line), /^duewheel listening on /, this.#log);
    this.address = line.split('//')[1];
    this.url = `http://${this.address}/`;
    this.token = readFileSync(join(data, 'token'), 'utf8').trim();
    return this;
  }

  /** Runs a line that starts `duewheel`. It ends with the server, at the latest. */
  runInShell(line) {
    const env = { ...process.env, HOME: this.home, PATH: `${dirname(resolve(process.env.DUEWHEEL_BINARY))}:/usr/bin` };
    const child = spawn('/bin/sh', ['-c', `exec env ${line}`], { env, stdio: 'ignore' });
    this.exit.then(() => child.kill('SIGKILL'));
    return child;
  }

  async crash() {
    this.process.kill('SIGKILL');
    await this.exit;
  }

  /** A sanitizer's finding shows in the exit code. */
  async dispose() {
    this.process.kill();
    const [code] = await this.exit;
    rmSync(this.home, { recursive: true });
    assert.equal(code, 0, this.#log);
  }

  /** The reply's text. `body` is text, or a value to send as JSON. */
  async text(method, path, body) {
    const response = await fetch(`${this.url}v1/${path}`, {
      method,
      headers: { 'X-Api-Key': this.token },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    const text = await response.text();
    assert(response.ok, `${method} ${path}: ${text}`);
    return text;
  }

  send = async (method, path, body) => JSON.parse(await this.text(method, path, body));
  get = (path) => this.send('GET', path);
  post = (path, body) => this.send('POST', path, body);
  put = (path, body) => this.send('PUT', path, body);

  /** The job's newest run, once it is in that state. */
  awaitRun(job, state) {
    return eventually(async () =>
      (await this.get(`jobs/${job}/runs?limit=1`)).items.find((run) => run.state === state));
  }

  /** Makes a job that runs now, and gives its run once that is in the state. */
  async runOnce(id, definition, state) {
    await this.put(`jobs/${id}`, definition);
    return this.awaitRun(id, state);
  }

  /** A command that prints `before`, waits for `release`, and prints `after`. */
  gatedCommand(before, after) {
    return `echo ${before}; until [ -e ${this.home}/released ]; do sleep 0.05; done; echo ${after}`;
  }

  release() {
    writeFileSync(join(this.home, 'released'), '');
  }
}
