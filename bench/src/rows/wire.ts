import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'tinyglobby';
import { artifactSettings, readSettings } from '#libs/host/settings';
import { artifactKey, ArtifactStore } from '#libs/store/artifacts';
import { ARTIFACT } from '#libs/core/protocol';
import { packageRoot } from '#libs/host/system';
import type { LocalFarm } from '#rig';
import { summariseSamples, type Row } from '../figure.js';
import { artifactOf, NO_PREFLIGHT, PROMPT, runTrials, specOf, taskOf, withFarm } from '../trials.js';

const TURNS = 200;
const REPLY_CHARS = 600;
const RESULT_CHARS = 1400;
const ATTEMPTS = 3;

/** Streams each reply, adds it and a tool's result to the history, and at the end prints the history's size. */
const AGENT = `
const results = JSON.parse(require("fs").readFileSync("results.json", "utf8"));
const messages = [{ role: "user", content: ${JSON.stringify(PROMPT)} }];
(async () => {
  for (const content of results) {
    const body = JSON.stringify({ model: "m", stream: true, messages });
    const events = await (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body })).text();
    const deltas = events.match(/^data: \\{.*/gm).map((line) => JSON.parse(line.slice(6)).choices[0].delta.content ?? "");
    messages.push({ role: "assistant", content: deltas.join("") }, { role: "tool", content });
  }
  console.log(Buffer.byteLength(JSON.stringify(messages.slice(0, -1))));
  require("fs").writeFileSync("answer.txt", "42\\n");
})()`;

/** The project's own source, so that no turn says what another has said. */
async function sourceText(): Promise<string> {
  const paths = await glob('{libs,services}/*/src/**/*.ts', { cwd: packageRoot, ignore: '**/generated/**' });
  return (await Promise.all(paths.sort().map((path) => readFile(join(packageRoot, path), 'utf8')))).join('');
}

export const TALKING_NODE = {
  engines: { scripted: { kind: 'scripted', scripts: '.', tokensPerSecond: 100_000 } },
};

/** Runs one trial of this many turns, on a farm with `TALKING_NODE`, and gives its experiment's id. */
export async function runConversation(farm: LocalFarm, turns: number, index: number): Promise<string> {
  const source = await sourceText();
  const piecesOf = (chars: number, from: number): string[] =>
    Array.from({ length: turns }, (_, turn) => source.slice(from + turn * chars, from + (turn + 1) * chars));
  const from = index * turns * (REPLY_CHARS + RESULT_CHARS);
  const replies = piecesOf(REPLY_CHARS, from).map((text) => ({ text }));
  farm.write({ [`m${index}.yaml`]: JSON.stringify({ conversations: [{ replies }] }) });
  const { name, files } = taskOf(index);
  const results = JSON.stringify(piecesOf(RESULT_CHARS, from + turns * REPLY_CHARS));
  const spec = specOf(0, {
    tasks: [{ name, files: { ...files, 'repo/results.json': results } }],
    models: { m: { engine: 'scripted', id: `m${index}` } },
    agents: { talker: { kind: 'command', command: ['node', '-e', AGENT] } },
    limits: { turns },
    preflight: NO_PREFLIGHT,
  });
  return (await runTrials(farm, spec)).id;
}

export const wire: Row = (sized) =>
  withFarm(async (farm) => {
    const turns = sized(TURNS, 2);
    await farm.up(TALKING_NODE);
    const store = new ArtifactStore(readSettings(artifactSettings, farm.storeVariables));
    const ratios: number[] = [];
    for (let attempt = 0; attempt < sized(ATTEMPTS); attempt++) {
      const id = await runConversation(farm, turns, attempt);
      const { sha256 } = await artifactOf(farm, id, ARTIFACT.wire);
      const stored = await store.storedBytesOf(artifactKey({ name: ARTIFACT.wire, sha256, sealed: false }));
      ratios.push((stored ?? NaN) / Number((await artifactOf(farm, id, ARTIFACT.stdout)).text));
    }
    const what = `The stored wire record of ${turns} streamed turns, against its final transcript`;
    return [{ what, ...summariseSamples(ratios), atMost: 3 }];
  });
