import { writeFile } from 'node:fs/promises';
import { stringify } from 'yaml';
import { downloadRelease } from '#libs/host/programs';
import { readMachineSetting } from '#libs/host/settings';
import { unpackTree } from '#libs/host/tree';
import { type AgentOf, API_KEY } from '../agent.js';
import { installPackage } from '../registries.js';
import { chosenTools, configOf, flagged, buildMcpServers } from '../settings.js';

const RELEASES = 'https://github.com/SamSaffron/term-llm/releases/download';
const TOOLS = ['read_file', 'write_file', 'edit_file', 'shell', 'grep', 'glob'];

export const termLlm: AgentOf<'term-llm'> = {
  packaging: {
    programName: 'term-llm',
    // Its makers publish release archives only: `go install` cannot build it.
    async fetch(version, context) {
      const release = `${readMachineSetting('TRIALFARM_TERM_LLM_URL') || RELEASES}/v${version}`;
      const archive = `term-llm_${version}_${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
      const folder = await installPackage(
        `term-llm@${version}`,
        /HTTP 40[34]|ENOTFOUND/,
        context,
        async (target) => {
          await writeFile(
            `${target}.tar.gz`,
            await downloadRelease(`${release}/${archive}`, `${release}/checksums.txt`),
          );
          await unpackTree(`${target}.tar.gz`, target, { maxFiles: 1000, maxBytes: 1024 ** 3 });
        },
      );
      return { folder, entry: 'term-llm' };
    },
  },
  command(spec, { program, model, instructions }) {
    const ask = [
      ...[
        ...program,
        'ask',
        '--provider',
        'farm',
        '--tools',
        chosenTools(TOOLS, spec).join(),
        '--yolo',
        '--json',
      ],
      ...['--max-turns', '1000000', '--skills', 'none', '--no-search'],
      ...flagged('--mcp', [Object.keys(spec.mcp ?? {}).join()]),
    ];
    const farm = {
      type: 'openai_compatible',
      base_url: model.baseUrl,
      model: model.id,
      api_key: API_KEY,
      context_window: model.context ?? undefined,
      max_output_tokens: model.maxOutput ?? undefined,
    };
    const settings = {
      default_provider: 'farm',
      providers: { farm },
      ...(instructions && { ask: { instructions } }),
    };
    return {
      argv: ask,
      resume: [...ask, '--resume'],
      headersTimeoutMs: 120_000,
      env: { TERM_LLM_SKIP_UPDATE_CHECK: '1' },
      files: {
        '.config/term-llm/config.yaml': stringify(configOf(settings, spec)),
        '.config/term-llm/mcp.json': JSON.stringify({ servers: buildMcpServers(spec) }),
      },
    };
  },
};
