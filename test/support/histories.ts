import { Client } from '@temporalio/client';
import { openConnection } from '#workflows/client';

/** Each workflow's history that matches the query, as its type and its JSON, with every payload decoded. */
export async function readHistories(farm, query = '') {
  const connection = openConnection(farm.temporal);
  const { workflow } = new Client({ connection });
  const decodePayload = (key, value) =>
    key === 'data' && typeof value === 'string' ? Buffer.from(value, 'base64').toString() : value;
  const histories = [];
  for await (const { type, workflowId, runId } of workflow.list({ query })) {
    const history = await workflow.getHandle(workflowId, runId).fetchHistory();
    const { events } = JSON.parse(JSON.stringify(history), decodePayload);
    histories.push({ type, events, text: JSON.stringify(events) });
  }
  await connection.close();
  return histories;
}
