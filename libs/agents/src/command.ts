import type { AgentOf } from './agent.js';

export const command: AgentOf<'command'> = {
  command: (spec, model) => ({
    argv: spec.command,
    env: {
      OPENAI_BASE_URL: model.baseUrl,
      OPENAI_API_KEY: 'placeholder',
      TRIALFARM_MODEL: model.id,
      ...(model.auxiliaryId !== null && { TRIALFARM_AUXILIARY_MODEL: model.auxiliaryId }),
    },
  }),
};
