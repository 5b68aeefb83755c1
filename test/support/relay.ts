import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A stretch of network that a test can cut. `listen` and `target` are as `node:net` takes them. */
export async function startRelay(listen, target) {
  const sockets = new Set();
  const server = createServer((near) => {
    if (relay.isDown) return near.destroy();
    const far = connect(target);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('error', () => to.destroy()).on('close', () => sockets.delete(from));
      from.pipe(to);
    }
  });
  await once(server.listen(listen), 'listening');
  const relay = {
    port: server.address().port,
    isDown: false,
    cut() {
      relay.isDown = true;
      for (const socket of sockets) socket.destroy();
    },
    mend: () => (relay.isDown = false),
    close: () => (server.close(), relay.cut()),
  };
  return relay;
}
