import { join, resolve } from 'node:path';
import { builtFile, packageRoot } from '#libs/system';
import type { StartEngine } from './engine.js';
import type { ScriptedOptions } from './scripted-server.js';
import { startServer } from './server-process.js';

/** A fake model that replays `SCRIPTS/ID.yaml`, in a process of its own like any other engine. */
export const startScripted: StartEngine<'scripted'> = (engine, model, host) => {
  const scriptFile = resolve(engine.scripts ?? join(packageRoot, 'examples/scripts'), `${model.id}.yaml`);
  const commandFor = (port: number): string[] => {
    const { loadTime: loadMs, tokensPerSecond } = engine;
    const options: ScriptedOptions = { scriptFile, port, loadMs, tokensPerSecond };
    return [process.execPath, builtFile('libs/engines/src/scripted-main.js'), JSON.stringify(options)];
  };
  return startServer(host, commandFor, '/v1/models');
};
