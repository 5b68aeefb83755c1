import type { ExperimentState } from '#libs/client/graphql';
import type { Content } from '#libs/reports/components';
import { inWords } from '#libs/reports/words';
import { pageAddress, useAddress } from '../addresses.js';
import { Filters, Pager, ParamSelect, ParamText, toOptions } from '../parts/inputs.js';
import { Page } from '../parts/page.js';
import { Empty, Loaded } from '../parts/states.js';
import { STATE_TONES } from '../parts/status.js';
import { ExperimentsTable, useExperiments } from './experiments-table.js';

const PAGE_SIZE = 30;

export function ExperimentsPage(): Content {
  const { get } = useAddress();
  const filter = {
    search: get('search'),
    state: get('state') as ExperimentState | null,
    after: get('after'),
  };
  const nothing = Object.values(filter).some(Boolean) ? (
    <Empty title="No experiment fits.">
      <a href={pageAddress('experiments')}>Show all</a>
    </Empty>
  ) : (
    <Empty title="There is no experiment yet.">
      <code>trialfarm quickstart</code> runs one with no GPU, and <code>trialfarm init</code> writes one for
      your models.
    </Empty>
  );
  return (
    <Page title="Experiments">
      <Filters submit="Search">
        <ParamText name="search" label="Name, id, model or agent" isWide />
        <ParamSelect
          name="state"
          label="State"
          none="Any"
          options={toOptions(Object.keys(STATE_TONES), inWords)}
        />
      </Filters>
      <Loaded query={useExperiments({ ...filter, first: PAGE_SIZE })}>
        {({ nodes, pageInfo }) =>
          nodes.length === 0
            ? nothing
            : [
                <div class="card">
                  <ExperimentsTable experiments={nodes} />
                </div>,
                <Pager pageInfo={pageInfo} />,
              ]
        }
      </Loaded>
    </Page>
  );
}
