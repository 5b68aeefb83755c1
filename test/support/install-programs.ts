import { fetchAgent } from '#libs/agents';
import { condaEnvironment, findProgram, PROGRAMS } from '#libs/programs';
import { DEFAULT_VERSIONS } from '#libs/spec';
import { cacheFolder } from '#libs/system';
import { progress } from '../../services/cli/src/terminal.js';
import { HELM } from './cluster.js';
import { findPromtool } from './promtool.js';

export const LLAMA_CPP = 'llama.cpp=9222=cpu*';
/** It sends top_p: 1 to a model whose id holds "qwen". */
export const OLD_OPENCODE = '1.18.4';
export const OLLAMA = 'ollama=0.24.0=cpu*';

// Before any test, so that a slow download shows its progress and times no test out.
export async function setup() {
  process.umask(0o022);
  const cache = cacheFolder();
  for (const program of Object.values(PROGRAMS)) await findProgram(program, { cache, progress });
  for (const spec of [PROGRAMS.postgres.conda, LLAMA_CPP, OLLAMA, PROGRAMS.prometheus.conda, HELM])
    await condaEnvironment(spec, cache, progress);
  await progress('Finding promtool', findPromtool);
  for (const version of [DEFAULT_VERSIONS.opencode, OLD_OPENCODE])
    await fetchAgent({ kind: 'opencode', version }, { cache, progress });
}
