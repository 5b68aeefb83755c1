import { homeFolder } from '#libs/system';
import { addressesOf, requireSettings } from '../stack/home.js';
import { livingRecord, SERVICE_NAMES } from '../stack/records.js';
import { printResult } from '../terminal.js';

export async function status(options: { json?: boolean }): Promise<void> {
  const settings = await requireSettings();
  const { graphqlUrl, temporalUiUrl, metricsUrl } = addressesOf(settings);
  const { token, readOnlyToken } = settings;
  const records = await Promise.all(
    SERVICE_NAMES.map(async (name) => ({ name, pid: (await livingRecord(name))?.pid })),
  );
  const services = records.filter(({ pid }) => pid !== undefined);
  const supervisorPid = (await livingRecord('supervisor'))?.pid ?? null;
  const home = homeFolder();
  printResult(
    options,
    { graphqlUrl, temporalUiUrl, metricsUrl, token, readOnlyToken, home, supervisorPid, services },
    [
      `API and explorer  ${graphqlUrl}`,
      `Temporal UI       ${temporalUiUrl}`,
      `Token             ${token}`,
      `Home              ${home}`,
      `Running           ${services.map(({ name, pid }) => `${name} ${pid}`).join(', ') || 'nothing; start the farm with `trialfarm up`'}`,
    ].join('\n'),
  );
}
