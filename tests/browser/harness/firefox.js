// Debian's Firefox ESR, driven over Marionette, since Playwright can drive only a build of its own.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { eventually } from './server.js';

/** Each message is its length in bytes, a colon, and JSON. */
async function* messagesOf(socket) {
  let buffer = Buffer.alloc(0);
  for await (const chunk of socket) {
    buffer = Buffer.concat([buffer, chunk]);
    for (let colon; (colon = buffer.indexOf(':')) > 0;) {
      const end = colon + 1 + Number(buffer.subarray(0, colon));
      if (buffer.length < end) break;
      yield JSON.parse(buffer.subarray(colon + 1, end));
      buffer = buffer.subarray(end);
    }
  }
}

/** Whatever it would ask of other hosts goes to `sink`, the URL of a receiver. */
export async function startFirefox(home, sink) {
  const profile = `${home}/firefox`;
  const { hostname, port } = new URL(sink);
  const preferences = {
    'marionette.port': 0,
    'network.dns.disabled': true,
    'network.trr.mode': 5,
    'network.proxy.type': 1,
    'network.proxy.failover_direct': false,
    'network.proxy.allow_bypass': false,
    'network.proxy.http': hostname,
    'network.proxy.http_port': Number(port),
    'network.proxy.ssl': hostname,
    'network.proxy.ssl_port': Number(port),
  };
  mkdirSync(profile);
  writeFileSync(`${profile}/user.js`,
    Object.entries(preferences).map((pair) => `user_pref(${JSON.stringify(pair).slice(1, -1)});\n`).join(''));
  const firefox = spawn('/usr/bin/firefox-esr', ['--headless', '--marionette', '--no-remote', '--profile', profile],
    { env: { HOME: home, PATH: process.env.PATH }, stdio: 'ignore' });
  const exit = once(firefox, 'exit');
  const portFile = `${profile}/MarionetteActivePort`;
  const socket = connect(await eventually(() => existsSync(portFile) && Number(readFileSync(portFile))), '127.0.0.1');
  const messages = messagesOf(socket);
  await messages.next();

  async function send(command, parameters = {}) {
    const text = JSON.stringify([0, 0, command, parameters]);
    socket.write(`${Buffer.byteLength(text)}:${text}`);
    const { value: [, , error, result] } = await messages.next();
    if (error) throw new Error(`${command}: ${error.message}`);
    return result?.value;
  }

  const find = async (value) => Object.values(await send('WebDriver:FindElement', { using: 'xpath', value }))[0];
  await send('WebDriver:NewSession', { timeouts: { implicit: 30_000 } });
  return {
    /** These three wait for the element, which an XPath names. */
    find,
    click: async (path) => send('WebDriver:ElementClick', { id: await find(path) }),
    type: async (path, text) => send('WebDriver:ElementSendKeys', { id: await find(path), text }),
    open: (url) => send('WebDriver:Navigate', { url }),
    run: (script) => send('WebDriver:ExecuteScript', { script, args: [], sandbox: null }),
    async close() {
      await send('Marionette:Quit');
      socket.destroy();
      await exit;
    },
  };
}
