import { AGENT_CASES } from '../support/agent-cases.js';
import { conforms } from '../support/conformance.js';

conforms(AGENT_CASES);
