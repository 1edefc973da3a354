// Loaded into the server. Signals start and end profiles in turn, and each is acknowledged by number.
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';

const session = new Session();
let signals = 0;

async function toggle(): Promise<void> {
  if (++signals % 2 === 1) {
    await session.post('Profiler.start');
  } else {
    const { profile } = await session.post('Profiler.stop');
    writeFileSync(
      join(process.env.PROFILE_FOLDER as string, `${process.pid}`),
      JSON.stringify(profile),
    );
  }
  console.log(`profiler signal ${signals}.`);
}

if (isMainThread) {
  session.connect();
  await session.post('Profiler.enable');
  process.on('SIGUSR2', () => void toggle());
}
