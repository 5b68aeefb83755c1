import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { homedir, hostname } from 'node:os';
import { dirname, resolve } from 'node:path';
import { type EngineSpec, nodeSchema, type NodeSpec, parseValue } from '#libs/spec';
import { readYamlFile } from '#libs/tasks';

function anchored(engine: EngineSpec, folder: string): EngineSpec {
  const absolute = (path: string): string => resolve(folder, path.replace(/^~(?=\/|$)/, homedir()));
  const program = (path: string): string => (path.includes('/') ? absolute(path) : path);
  switch (engine.kind) {
    case 'llama.cpp':
      return { ...engine, models: absolute(engine.models), program: program(engine.program) };
    case 'command':
      return { ...engine, folder: absolute(engine.folder) };
    case 'scripted':
      return { ...engine, scripts: engine.scripts && absolute(engine.scripts) };
    case 'openai':
      return engine;
  }
}

/** Reads a node file. Its paths are relative to the file. */
export async function readNodeFile(file: string): Promise<NodeSpec> {
  const node = parseValue(nodeSchema, await readYamlFile(file, file), file);
  const engines = Object.entries(node.engines).map(
    ([name, engine]) => [name, anchored(engine, dirname(file))] as const,
  );
  return { ...node, engines: Object.fromEntries(engines) };
}

export async function writeFirstNodeFile(file: string): Promise<void> {
  if (existsSync(file)) return;
  const name = /[a-z0-9][\w-]{0,62}/i.exec(hostname())?.[0] ?? 'local';
  await writeFile(
    file,
    `# This machine's node. After a change, run \`trialfarm up\` again.
name: "${name}"
engines:
  # A fake model that replays a script, for the quickstart.
  scripted: { kind: scripted }
  # The node starts llama-server from PATH. A model's id is its GGUF file.
  llama: { kind: llama.cpp }
  # An Ollama that you run yourself, with OLLAMA_CONTEXT_LENGTH at least the context that you declare.
  ollama: { kind: openai, url: "http://127.0.0.1:11434/v1" }
`,
  );
}
