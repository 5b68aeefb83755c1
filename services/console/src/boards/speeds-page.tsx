import { type Content, MeasuredSpeeds } from '#libs/reports/components';
import { useAddress } from '../addresses.js';
import { api, useApi } from '../api/client.js';
import { SPEED } from '../api/fields.js';
import { Filters, ParamSelect, toOptions } from '../parts/inputs.js';
import { Card, Page } from '../parts/page.js';
import { Empty, Loaded } from '../parts/states.js';

export function SpeedsPage(): Content {
  const { get } = useAddress();
  return (
    <Page title="Speeds" about="Prefill and decode of each model on each node, at several depths of context">
      <Loaded query={useApi(['speeds'], () => api.query({ speeds: SPEED }))}>
        {({ speeds }) => {
          if (speeds.length === 0)
            return (
              <Empty title="No speed has been measured.">
                <code>trialfarm speed FILE</code> measures the models of an experiment file.
              </Empty>
            );
          const shown = speeds.filter(
            ({ modelId, node }) => (get('model') ?? modelId) === modelId && (get('node') ?? node) === node,
          );
          return (
            <>
              <Filters>
                <ParamSelect
                  name="model"
                  label="Model"
                  none="All"
                  options={toOptions([...new Set(speeds.map(({ modelId }) => modelId))])}
                />
                <ParamSelect
                  name="node"
                  label="Node"
                  none="All"
                  options={toOptions([...new Set(speeds.map(({ node }) => node))])}
                />
              </Filters>
              {shown.length > 0 ? (
                <Card title="Measured speeds">
                  <MeasuredSpeeds speeds={shown} isUnfolded />
                </Card>
              ) : (
                <Empty title="That model has not been measured on that node." />
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
