import { connect, requireExperiment } from '../connect.js';
import { printResult } from '../terminal.js';

const STATES_AFTER = { pause: ['PAUSED'], resume: ['PREFLIGHT', 'RUNNING'], cancel: ['CANCELLED'] };
const DONE = { pause: 'paused', resume: 'resumed', cancel: 'cancelled' };

export async function steer(
  verb: keyof typeof STATES_AFTER,
  id: string,
  options: { json?: boolean },
): Promise<void> {
  const client = await connect();
  await requireExperiment(client, id);
  const { experiment } = await client.graphql<{ experiment: { reviews: { finished: boolean }[] } }>(
    'query ($id: ID!) { experiment(id: $id) { reviews { finished } } }',
    { id },
  );
  const mutation = `mutation ($id: ID!) { result: ${verb}Experiment(id: $id) { id state } }`;
  const { result } = await client.graphql<{ result: { id: string; state: string } }>(mutation, { id });
  if (STATES_AFTER[verb].includes(result.state))
    return printResult(options, result, `${id}: ${result.state}`);
  // A later review leaves the experiment's own state as it was.
  if (experiment.reviews.every(({ finished }) => finished))
    throw new Error(`Cannot ${verb} ${id}: it is ${result.state}`);
  printResult(options, result, `${id}: its review is ${DONE[verb]}`);
}
