export * from './admit.js';
export * from './bucket.js';
export * from './meter.js';
export * from './pool.js';
export * from './tally.js';
export * from './uncount.js';
export * from './window.js';
