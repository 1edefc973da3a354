#!/usr/bin/env node
import { Command } from 'commander';
import { CommandError } from './cli/command-error.js';
import { demoCommand } from './cli/commands/demo.js';
import { guaranteesCommand } from './cli/commands/guarantees.js';
import { keysCommand } from './cli/commands/keys.js';
import { limitsCommand } from './cli/commands/limits.js';
import { modelsCommand } from './cli/commands/models.js';
import { orgsCommand } from './cli/commands/orgs.js';
import { projectsCommand } from './cli/commands/projects.js';
import { rehearseCommand } from './cli/commands/rehearse.js';
import { serveCommand } from './cli/commands/serve.js';
import { shadowCommand } from './cli/commands/shadow.js';
import { signingKeyCommand } from './cli/commands/signing-key.js';
import { simulateCommand } from './cli/commands/simulate.js';
import { spendLimitCommand } from './cli/commands/spend-limit.js';
import { tokenCommand } from './cli/commands/token.js';
import { tokensCommand } from './cli/commands/tokens.js';
import { usageCommand } from './cli/commands/usage.js';
import { errorLine } from './cli/terminal.js';
import { VERSION } from './startup/version.js';

/** Each only declares itself. One that needs the server's code imports it when it runs. */
const COMMANDS = [
  serveCommand,
  demoCommand,
  rehearseCommand,
  orgsCommand,
  projectsCommand,
  keysCommand,
  tokensCommand,
  modelsCommand,
  limitsCommand,
  guaranteesCommand,
  shadowCommand,
  spendLimitCommand,
  usageCommand,
  simulateCommand,
  signingKeyCommand,
  tokenCommand,
];

const program = new Command('tokenweir')
  .description('Rate limits and quotas for model APIs, per organization and project.')
  .version(VERSION)
  .configureOutput({
    outputError(message, write) {
      write(errorLine(message));
    },
  });
for (const addTo of COMMANDS) addTo(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommandError)) throw error;
  program.error(error.message);
}
