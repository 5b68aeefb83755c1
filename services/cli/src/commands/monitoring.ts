import { join } from 'node:path';
import { packageRoot, shellWord } from '#libs/host/system';
import type { Output } from '../definitions/command.js';
import { addressesOf, requireSettings } from '../stack/home.js';
import { writeMonitoring } from '../stack/monitoring.js';
import { printResult } from '../terminal.js';

export async function monitoring(options: Output): Promise<void> {
  const settings = await requireSettings();
  const folder = await writeMonitoring(settings);
  const files = ['-f', join(packageRoot, 'docker/compose.yaml'), '--env-file', join(folder, 'compose.env')];
  const command = ['docker', 'compose', ...files, 'up', '-d'];
  const { grafanaUrl } = addressesOf(settings);
  printResult(
    options,
    { folder, command, grafanaUrl },
    `Wrote ${folder}. Start Prometheus and Grafana with:\n  ${command.map(shellWord).join(' ')}\nThe board is then at ${grafanaUrl} (\`trialfarm open\` signs in, or the token is the password)`,
  );
}
