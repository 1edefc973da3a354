import { readFileSync } from 'node:fs';
import { Child } from '#harness';

/** Runs the commands under a heading of docs/deployment.md, as they are printed. */
export async function follow(heading, cwd, env) {
  const [, section] = readFileSync('docs/deployment.md', 'utf8').split(`# ${heading}\n`);
  const [, commands] = /```sh\n(.*?)```/s.exec(section);
  const shell = new Child('sh', ['-c', commands], { cwd, env: { PATH: process.env.PATH, ...env } });
  if ((await shell.exited) !== 0) throw new Error(`${heading} failed:\n${shell.output}`);
}
