// Builds the package for `npm pack`, and for an install from git or from a folder.
import { rmSync } from 'node:fs';
import { installIfStale, runQuietly } from './install.mjs';

// npm also runs `prepare` after a plain install in a clone, which needs no build. It says where
// the package came from only when it is packing or linking it.
if (process.env.npm_package_resolved) {
  // The outer npm hands its flags down, and these would keep the build's tools from being installed here.
  delete process.env.npm_config_global;
  delete process.env.npm_config_location;
  delete process.env.npm_config_dry_run;
  installIfStale();

  // The compiler leaves the output of a deleted source behind, and Nx's cache would bring it back.
  rmSync('dist', { recursive: true, force: true });
  process.env.NX_SKIP_NX_CACHE = 'true';
  runQuietly('node tools/build.mjs');
}
