// Makes a new database, on a thread of its own: the memory that this takes ends with the thread.
import { renameSync, rmSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import type { WorkerSetup } from './worker.js';

const { postgresDir } = workerData as WorkerSetup;

// Made aside and then moved, so that a first start that is killed leaves no half-made database.
const draft = `${postgresDir}.new`;
rmSync(draft, { recursive: true, force: true });
await (await PGlite.create(draft)).close();
renameSync(draft, postgresDir);
process.exit(0);
