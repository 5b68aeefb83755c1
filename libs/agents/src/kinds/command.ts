import { type AgentOf, API_KEY, PLACES } from '../agent.js';
import { known } from '../settings.js';

export const command: AgentOf<'command'> = {
  command: (spec, { model }) => ({
    argv: spec.command,
    path: spec.build ? [`${PLACES.package}/bin`, PLACES.package] : [],
    env: known({
      OPENAI_BASE_URL: model.baseUrl,
      OPENAI_API_KEY: API_KEY,
      TRIALFARM_MODEL: model.id,
      TRIALFARM_AUXILIARY_MODEL: model.auxiliaryId,
    }),
  }),
};
