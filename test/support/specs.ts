/** A task that passes once `answer.txt` holds 42. Its prompt is its name. */
export function task(name, files = {}) {
  return {
    name,
    files: {
      'task.yaml': 'checks: [{ name: answer, run: cmp answer.txt expected.txt }]',
      'prompt.md': name,
      'repo/answer.txt': '0\n',
      'hidden/expected.txt': '42\n',
      'solution/answer.txt': '42\n',
      ...files,
    },
  };
}

/** Shell: sends standard input, read to its end, to the model, and fails unless the reply is a success. `fetch` takes three times as long to start. */
export const ASK = `node -e '
  const messages = [{ role: "user", content: require("fs").readFileSync(0, "utf8") }];
  require("http").request(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST" }, async (response) => {
    console.log(await require("stream/consumers").text(response));
    process.exit(response.statusCode < 300 ? 0 : 1);
  }).end(JSON.stringify({ model: process.env.TRIALFARM_MODEL, messages }))'`;

/** Shell: like ASK, with `$p` as the prompt. It takes next to no processor time. */
export function askWithCurl(options = '') {
  return `curl -sSf ${options} "$OPENAI_BASE_URL/chat/completions" -d '{"messages":[{"role":"user","content":"'$p'"}]}'`;
}

export const SOLVE = 'echo 42 >answer.txt';

export function shell(script) {
  return { kind: 'command', command: ['sh', '-c', script] };
}

export function experiment(tasks, rest = {}) {
  return {
    name: 'test',
    tasks: tasks.map((entry) => (typeof entry === 'string' ? task(entry) : entry)),
    models: { m: { engine: 'mock', id: 'mock-model' } },
    agents: { a: shell(`${ASK} && ${SOLVE}`) },
    // Many agents here hang on purpose, and preflight has tests of its own.
    preflight: { agents: 'skip', tasks: 'skip' },
    minContext: 0,
    ...rest,
  };
}
