import { hash } from 'node:crypto';
import { fstatSync, lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * The socket takes no password, so it lies in a new folder that no other user can enter; the data
 * folder's own path may be too long for a socket. The name tells which lock it belongs to, so that
 * the lock's next holder can remove what a killed one left.
 */
export function makeSocketFolder(heldLock: number): string {
  const { dev, ino } = fstatSync(heldLock, { bigint: true });
  const prefix = `tokenweir-${hash('sha256', `${dev}:${ino}`).slice(0, 12)}-`;
  for (const name of readdirSync(tmpdir()).filter((name) => name.startsWith(prefix))) {
    const left = join(tmpdir(), name);
    if (lstatSync(left).uid === process.getuid?.()) rmSync(left, { recursive: true });
  }
  return mkdtempSync(join(tmpdir(), prefix));
}
