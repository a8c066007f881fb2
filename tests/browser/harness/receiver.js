import { once } from 'node:events';
import { createServer } from 'node:http';

/** Answers webhooks on a loopback port. A path that starts with a status, as /503/x, gets that status. */
export async function startReceiver() {
  const server = createServer((request, response) => {
    const status = Number(/^\/(\d{3})\b/.exec(request.url)?.[1] ?? 200);
    request.resume();
    response.writeHead(status, status === 429 ? { 'Retry-After': 3000 } : {}).end(`{"status":${status}}\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
