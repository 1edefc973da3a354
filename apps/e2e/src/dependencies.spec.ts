import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

it('the built server imports no package that a production install would lack', () => {
  const shipped = readdirSync('dist', { recursive: true }).filter(
    // The console is a bundle for browsers, which the server just sends.
    (file) => file.endsWith('.js') && !file.includes('harness') && !file.startsWith('console/'),
  );
  const imported = shipped.flatMap((file) =>
    [
      ...readFileSync(`dist/${file}`, 'utf8').matchAll(
        /(?:from |import |import\()['"]((?:@[\w-]+\/)?\w[\w.-]*)[/'"]/g,
      ),
    ].map(([, name]) => name),
  );
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(imported).toContain('ioredis');
  expect(imported.filter((name) => !(name in dependencies))).toEqual([]);
});
