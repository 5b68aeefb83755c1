import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { AgentModel, AgentOf } from './agent.js';
import { installFromNpm } from './npm.js';

const PROGRAM = '/opt/agent/opencode';
// opencode spends seconds at each start on its catalogue of hosted models, of which it may use none.
const CATALOGUE = '/opt/agent/models.json';
const OPENCODE_OUTPUT_CAP = 32_000;
const SWITCHED_OFF = [
  'AUTOUPDATE',
  'MODELS_FETCH',
  'DEFAULT_PLUGINS',
  'LSP_DOWNLOAD',
  'CLAUDE_CODE',
  'EXTERNAL_SKILLS',
];

/** `opencode-ai` would bring a binary for every kind of Linux. This is the one that it would pick. */
async function binaryPackage(): Promise<string> {
  const needsBaseline = process.arch === 'x64' && !/\bavx2\b/.test(await readFile('/proc/cpuinfo', 'utf8'));
  return `opencode-linux-${process.arch}${needsBaseline ? '-baseline' : ''}`;
}

// opencode compacts at context minus output, so its own 32,000 would leave a small context no room.
function limitOf({ context, maxOutput }: AgentModel): { context: number; output: number } {
  const output = maxOutput ?? Math.min(OPENCODE_OUTPUT_CAP, Math.floor((context ?? Infinity) / 4));
  return { context: context ?? 0, output };
}

function configFor(model: AgentModel): object {
  return {
    autoupdate: false,
    share: 'disabled',
    snapshot: false,
    enabled_providers: ['farm'],
    // Nothing is left at `ask`, where a subagent would wait for ever.
    permission: {
      '*': 'allow',
      external_directory: 'allow',
      doom_loop: 'allow',
      question: 'deny',
      webfetch: 'deny',
    },
    provider: {
      farm: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: model.baseUrl, apiKey: 'placeholder', timeout: false },
        models: { [model.id]: { limit: limitOf(model) } },
      },
    },
  };
}

export const opencode: AgentOf<'opencode'> = {
  async install({ version }, context) {
    const folder = await installFromNpm(await binaryPackage(), version, context);
    return { [PROGRAM]: join(folder, 'bin/opencode') };
  },
  compactsAt: (model) =>
    model.context && model.context - Math.min(limitOf(model).output, OPENCODE_OUTPUT_CAP),
  command: (_, model) => ({
    // Without --title it spends a request on naming the run.
    argv: [
      PROGRAM,
      'run',
      '--auto',
      '--pure',
      '--format',
      'json',
      '-m',
      `farm/${model.id}`,
      '--title',
      'run',
    ],
    env: {
      ...Object.fromEntries(SWITCHED_OFF.map((feature) => [`OPENCODE_DISABLE_${feature}`, '1'])),
      OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(model)),
      OPENCODE_MODELS_PATH: CATALOGUE,
      npm_config_offline: 'true',
    },
    files: { [CATALOGUE]: '{}' },
  }),
};
