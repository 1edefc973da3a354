export * from './child.js';
export * from './client.js';
export * from './postgres.js';
export * from './programs.js';
export * from './raw-http.js';
export * from './redis.js';
export * from './replica.js';
export * from './virtual-clock.js';
