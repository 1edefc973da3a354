import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface Cable {
  /** The URL that it was given, but through the cable. */
  readonly url: string;
  /** Nothing passes any more, and no connection is told. */
  cut(): void;
  /** New connections pass again. The old ones are dead. */
  mend(): void;
  close(): void;
}

/** A loopback link to a loopback server, by which one replica alone can be cut off from it. */
export async function layCable(serverUrl: string): Promise<Cable> {
  const url = new URL(serverUrl);
  const port = Number(url.port);
  const sockets = new Set<Socket>();
  let isCut = false;
  const keep = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
  };
  const server = createServer((near) => {
    keep(near);
    if (!isCut) near.pipe(keep(connect(port, '127.0.0.1'))).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.port = String((server.address() as AddressInfo).port);
  const mend = (): void => {
    isCut = false;
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: url.href,
    mend,
    cut() {
      isCut = true;
      for (const socket of sockets) socket.unpipe();
    },
    close() {
      server.close();
      mend();
    },
  };
}
