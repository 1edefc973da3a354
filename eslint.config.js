import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const TESTS = ['**/*.spec.ts', '**/test/**', 'apps/e2e/**', 'vitest.config.ts'];

/** Imports point one way: each library may import these others, and apps any library. */
const LAYERS = {
  kernel: [],
  counters: ['kernel'],
  policy: ['kernel'],
  dialects: ['policy'],
  database: [],
  ledger: ['policy', 'database'],
  sdk: ['dialects', 'policy'],
  sandbox: [],
  harness: [],
};

const restrict = (files, ...patterns) => ({
  files,
  ignores: TESTS,
  rules: {
    'no-restricted-imports': [
      'error',
      { patterns: [{ regex: '/src/', message: 'Import a library by its # name.' }, ...patterns] },
    ],
  },
});

export default defineConfig(
  { ignores: ['**/dist', '.nx', 'libs/*/src/generated'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: [...TESTS, 'examples/**'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    // Nest needs DTOs and injection tokens to be classes, though they are only shapes.
    files: ['apps/server/**/*.ts'],
    rules: {
      '@typescript-eslint/no-misused-spread': 'off',
      '@typescript-eslint/no-unsafe-class-instance-assignment': 'off',
    },
  },
  { files: ['apps/console/**/*.{ts,tsx}'], extends: [reactHooks.configs.flat.recommended] },
  { files: TESTS, extends: [tseslint.configs.recommended] },
  // The examples' packages are not installed here, so their suite checks their types.
  { files: ['examples/**/*.ts'], extends: [tseslint.configs.recommended] },
  { files: ['examples/express/**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  ...Object.entries(LAYERS).map(([library, allowed]) =>
    restrict([`libs/${library}/**`], {
      regex: `^#(?!(${[...allowed, 'package/.*'].join('|')})$)`,
      message: `${library} may import: ${allowed.join(', ') || 'no other library'}.`,
    }),
  ),
  restrict(['libs/kernel/**'], { regex: '^[^.]', message: 'The kernel imports nothing.' }),
  restrict(['apps/console/**/*.{ts,tsx}'], {
    regex: '^#(?!(policy|openapi)$)',
    message: 'The console may import: policy, openapi.',
  }),
  restrict(['apps/server/**'], { regex: '^#harness$', message: 'The harness is not shipped.' }),
  {
    // This code also runs as Lua, where 0 and "" are true and every check of an index costs time.
    files: ['libs/kernel/**/*.ts', 'libs/counters/src/{batch,lua}/**/*.ts'],
    ignores: TESTS,
    rules: {
      '@typescript-eslint/no-non-null-assertion': 'off',
      '@typescript-eslint/strict-boolean-expressions': [
        'error',
        { allowString: false, allowNumber: false },
      ],
    },
  },
);
