/**
 * A light agent: it asks its model, runs the shell commands that it calls for, and ends at a reply with none.
 * Before that it runs `first`.
 */
export function toolAgent(first = '') {
  const loop = `
    const messages = [{ role: 'user', content: fs.readFileSync(0, 'utf8') }];
    const tools = [{ type: 'function', function: { name: 'bash', parameters: { properties: { command: {} } } } }];
    (async () => { for (;;) {
      const body = JSON.stringify({ model: process.env.TRIALFARM_MODEL, messages, tools });
      const [{ message }] = (await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body })).json()).choices;
      if (!message.tool_calls?.length) return;
      messages.push(message);
      for (const { id, function: call } of message.tool_calls) {
        const { stdout, status } = child_process.spawnSync('sh', ['-c', JSON.parse(call.arguments).command], { encoding: 'utf8' });
        messages.push({ role: 'tool', tool_call_id: id, content: stdout + '\\nExit code: ' + (status ?? 137) });
      }
    } })();`;
  return { kind: 'command', command: ['sh', '-c', `${first}\nexec node -e "$0"`, loop] };
}

export const answering = (answer) =>
  `cat >"$TRIALFARM_REVIEW_FILE" <<'END'\n${JSON.stringify({ defects: [], claims: [], ...answer })}\nEND`;

/** A scripted model that runs these commands, and ends with `closing`. */
export const running = (commands, closing = '', when = '') => ({
  when,
  replies: [...commands.map((shell) => ({ shell })), { text: closing }],
});

export const script = (...conversations) => JSON.stringify({ conversations });
