import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'tsdown';

const BUNDLED = [
  'fastify-plugin',
  'openapi-fetch',
  'openapi-typescript-helpers',
  'parse-duration',
  'probe-image-size',
];

function licenceIn(folder) {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return readFileSync(`${folder}/${file}`, 'utf8');
}

const licences = {
  name: 'licences',
  generateBundle() {
    const bundled = BUNDLED.map(
      (name) => `Bundled: ${name}\n\n${licenceIn(`../../node_modules/${name}`)}`,
    );
    this.emitFile({
      type: 'asset',
      fileName: 'LICENSES.txt',
      source: [licenceIn('../..'), ...bundled].join('\n\n'),
    });
  },
};

export default defineConfig({
  entry: ['index', 'admin', 'express', 'fastify', 'nest'].map((name) => `src/${name}.ts`),
  format: ['esm', 'cjs'],
  dts: { eager: true },
  deps: { onlyBundle: BUNDLED },
  // Leaves out the parts of the policy that the SDK never calls, and what they import.
  treeshake: {
    moduleSideEffects: [{ test: /libs.(kernel|policy|dialects)|decimal\.js/, sideEffects: false }],
  },
  plugins: [licences],
});
