// Brings a clone up to date: installs if the lockfile changed, then builds what is stale
// of the projects that are named, or of the server and its console.
// It runs before anything is installed, so it imports only from Node.
import { chmodSync } from 'node:fs';
import { installIfStale, runQuietly } from './install.mjs';

process.chdir(`${import.meta.dirname}/..`);
installIfStale();
console.error('Building...');
const projects = process.argv[2] ?? 'server,console';
runQuietly(`npx nx run-many --target build --projects ${projects}`);
if (projects.includes('server')) chmodSync('dist/apps/server/src/main.js', 0o755);
