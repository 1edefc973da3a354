import { execaNode, getEachMessage, getOneMessage, type Message, sendMessage } from 'execa';

/** A module in a Node process of its own, which calls `beWorker`. */
export interface Worker<Ready> {
  readonly pid: number;
  readonly ready: Ready;
  /** One question at a time. */
  readonly ask: (question: unknown) => Promise<unknown>;
  readonly stop: () => Promise<unknown>;
}

export async function startWorker<Ready>(module: string, setup: object): Promise<Worker<Ready>> {
  const child = execaNode(new URL(module), {
    ipcInput: setup,
    stdio: ['ignore', 'ignore', 'inherit'],
    reject: false,
  });
  return {
    pid: child.pid as number,
    ready: (await child.getOneMessage()) as Ready,
    async ask(question) {
      const [answer] = await Promise.all([
        child.getOneMessage(),
        child.sendMessage(question as Message),
      ]);
      return answer;
    },
    async stop() {
      child.kill();
      await child;
    },
  };
}

interface Service {
  readonly ready?: object;
  readonly answer?: (question: never) => Promise<unknown>;
}

/** The other end of `startWorker`. It ends with its parent, however that ends. */
export async function beWorker(start: (setup: never) => Promise<Service>): Promise<never> {
  const { ready = {}, answer } = await start((await getOneMessage()) as never);
  const questions = getEachMessage();
  await sendMessage(ready);
  for await (const question of questions) {
    await sendMessage((await answer?.(question as never)) as Message);
  }
  process.exit();
}
