import type { AgentOf } from '../agent.js';
import { binFromNpm } from '../registries.js';
import { configOf, known, buildMcpServers, toolsThat } from '../settings.js';

export const polyglot: AgentOf<'polyglot'> = {
  packaging: {
    programName: 'polyglot',
    fetch: (version, context) => binFromNpm('@usepolyglot/cli', version, context),
  },
  command(spec, { program, model, instructions }) {
    const run = [...program, '--print', '--output-format', 'json', '--allow-all'];
    const settings = {
      provider: 'openai-compatible',
      model: model.id,
      baseURL: model.baseUrl,
      telemetry: false,
      autoUpdate: false,
      permissions: { allow: toolsThat('allow', spec), deny: toolsThat('deny', spec) },
      mcpServers: buildMcpServers(spec),
    };
    return {
      argv: run,
      resume: [...run, '--resume'],
      // That of `fetch` in Node.js.
      headersTimeoutMs: 300_000,
      env: {},
      files: known({
        '.polyglot/settings.json': JSON.stringify(configOf(settings, spec)),
        '.polyglot/AGENTS.md': instructions,
      }),
    };
  },
};
