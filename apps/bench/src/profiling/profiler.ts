import { mkdirSync, renameSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Child, Environment } from '../built.js';

/** Has Tokenweir's servers write CPU profiles, if it is given a folder. */
export class Profiler {
  /** For a server's process. */
  readonly env: Environment = {};
  private readonly folder: string = '';
  private readonly signalsSent = new Map<Child, number>();

  constructor(folder: string | undefined) {
    if (folder === undefined) return;
    // npm runs the benchmark in its own folder, under the repository's root.
    this.folder = resolve(import.meta.dirname, '../../../..', folder);
    mkdirSync(this.folder, { recursive: true });
    this.env = {
      NODE_OPTIONS: `--import=${import.meta.resolve('./preload.js')}`,
      PROFILE_FOLDER: this.folder,
    };
  }

  watch(server: Child): void {
    if (!this.folder) return;
    this.signalsSent.set(server, 0);
    void server.exited.then(() => this.signalsSent.delete(server));
  }

  /** Profiles the server that is running, or the one among `pids`. */
  async during<Result>(
    title: string,
    work: () => Promise<Result>,
    pids?: readonly number[],
  ): Promise<Result> {
    const server = [...this.signalsSent.keys()].find(({ pid }) => pids?.includes(pid) ?? true);
    if (!server) return work();
    await this.toggle(server);
    try {
      return await work();
    } finally {
      await this.toggle(server);
      const name = `${title.replace(/\W+/g, '-')}.cpuprofile`;
      renameSync(join(this.folder, `${server.pid}`), join(this.folder, name));
    }
  }

  private toggle(server: Child): Promise<unknown> {
    const signals = (this.signalsSent.get(server) ?? 0) + 1;
    this.signalsSent.set(server, signals);
    server.signal('SIGUSR2');
    return server.prints(new RegExp(`profiler signal ${signals}\\.`));
  }
}
