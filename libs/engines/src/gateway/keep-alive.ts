import type { ServerResponse } from 'node:http';

const COMMENT = ': waiting\n\n';

/**
 * For an agent whose timeout for a reply's headers cannot be set. Opens the stream after `everyMs`, and writes a
 * comment that often, until the result is called. An error that comes later then reaches the agent as an event.
 */
export function keepAlive(agent: ServerResponse, everyMs: number): () => void {
  const timer = setInterval(() => {
    if (!agent.headersSent) agent.writeHead(200, { 'content-type': 'text/event-stream' });
    agent.write(COMMENT);
  }, everyMs);
  return () => clearInterval(timer);
}

export function asErrorEvent(json: string): string {
  return `event: error\ndata: ${json.replace(/[\r\n]+/g, ' ')}\n\n`;
}
