import { defineConfig } from 'vitest/config';

export default defineConfig(({ mode }) => ({
  // Tests import `#kernel` and the other libraries from source, not from dist.
  resolve: {
    alias: [{ find: /^#(\w+)$/, replacement: `${import.meta.dirname}/libs/$1/src/index.ts` }],
  },
  test: {
    // `--mode soak` and `--mode package` run the files that end so, which want the machine to themselves.
    include: [`{apps,libs}/*/{src,test}/**/*.${mode === 'test' ? 'spec' : mode}.ts`],
    globalSetup: 'libs/harness/src/report-skips.ts',
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
}));
