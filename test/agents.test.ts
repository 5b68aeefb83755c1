import { AGENT_CASES } from './support/agent-cases.js';
import { conforms } from './support/conformance.js';

// Two that start quickly. `npm run test:agents` runs them all.
conforms(AGENT_CASES.filter(({ name }) => ['goose', 'goose with its toolshim', 'Codex'].includes(name)));
