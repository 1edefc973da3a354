#!/usr/bin/env node
import { Argument, Command, Option } from 'commander';
import { demo } from './demo/demo.js';
import { addPresets, PRESET_NAMES } from './presets/add-presets.js';
import { serve } from './startup/serve.js';
import { SettingError } from './startup/settings.js';
import { VERSION } from './startup/version.js';

const program = new Command('tokenweir')
  .description('Rate limits and quotas for model APIs, per organization and project.')
  .version(VERSION);

program
  .command('serve')
  .description('migrate the database and listen')
  .option('--sandbox', 'give synthetic answers for every upstream that has no URL set', false)
  .action(serve);

program
  .command('demo')
  .description('show the console on throwaway data, with live traffic')
  .addOption(
    new Option('--port <port>', 'where to listen; 0 for any free one').env('PORT').default('0'),
  )
  .action(demo);

program
  .command('models')
  .description(
    "work on a running server's catalogue, with the operator token in TOKENWEIR_ADMIN_TOKEN",
  )
  .command('add')
  .description('add ready entries, with their limits and prices')
  .addArgument(new Argument('<names...>', 'providers or models').choices(PRESET_NAMES))
  .addOption(
    new Option('--url <url>', "the server's address")
      .env('TOKENWEIR_URL')
      .default('http://127.0.0.1:8080'),
  )
  .action(addPresets);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SettingError)) throw error;
  program.error(`tokenweir: ${error.message}`);
}
