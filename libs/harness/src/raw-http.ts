import { connect, type Socket } from 'node:net';

export interface RawCall {
  readonly socket: Socket;
  /** The first answer, once it is whole. Rejects if the connection closes without one. */
  readonly answer: Promise<{ status: number; head: string; text: string }>;
  readonly closed: Promise<unknown>;
}

/** Sends text as it is, for requests that an HTTP client would not make. */
export function sendRaw(url: string, text: string | Buffer): RawCall {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname).on('error', () => undefined);
  socket.write(text);
  const closed = new Promise((resolve) => socket.on('close', resolve));
  const answer: RawCall['answer'] = new Promise((resolve, reject) => {
    let received = '';
    socket.setEncoding('latin1').on('data', (part: string) => {
      received += part;
      const [head = '', body] = received.split('\r\n\r\n');
      const length = Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
      if (body !== undefined && body.length >= length)
        resolve({ status: Number(head.split(' ')[1]), head, text: body });
    });
    void closed.then(() => {
      reject(new Error('The connection closed without an answer.'));
    });
  });
  // A test may be after the connection alone.
  answer.catch(() => undefined);
  return { socket, answer, closed };
}

/** The head of a POST of JSON. */
export function postHead(path: string, headers: Record<string, string | number>): string {
  const fields = Object.entries({
    host: 'localhost',
    'content-type': 'application/json',
    ...headers,
  });
  return `POST ${path} HTTP/1.1\r\n${fields.map(([name, value]) => `${name}: ${value}\r\n`).join('')}\r\n`;
}
