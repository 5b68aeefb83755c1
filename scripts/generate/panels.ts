import * as common from '@grafana/grafana-foundation-sdk/common';
import {
  type DashboardLink,
  DashboardLinkBuilder,
  FieldColorBuilder,
  FieldColorModeId,
} from '@grafana/grafana-foundation-sdk/dashboard';
import { DataqueryBuilder, PromQueryFormat } from '@grafana/grafana-foundation-sdk/prometheus';
import { PanelBuilder as StatBuilder } from '@grafana/grafana-foundation-sdk/stat';
import { PanelBuilder as TableBuilder } from '@grafana/grafana-foundation-sdk/table';
import { PanelBuilder as GraphBuilder } from '@grafana/grafana-foundation-sdk/timeseries';

export const SOURCE = { type: 'prometheus', uid: '${source}' };

/** PromQL, by its legend. */
type Queries = Record<string, string>;

export interface Panel {
  title: string;
  about?: string;
  /** Default: a number with all its digits. */
  unit?: string;
  /** Of 24. */
  width: number;
  queries: Queries;
}

function targetsOf(queries: Queries): DataqueryBuilder[] {
  return Object.entries(queries).map(([legend, expr], index) =>
    new DataqueryBuilder().datasource(SOURCE).refId('ABCDEFGH'.charAt(index)).expr(expr).legendFormat(legend),
  );
}

function filled<Builder extends StatBuilder | GraphBuilder | TableBuilder>(
  builder: Builder,
  { title, about = '', unit = 'locale', width }: Panel,
  targets: DataqueryBuilder[],
): Builder {
  builder.title(title).description(about).datasource(SOURCE).unit(unit).span(width).targets(targets);
  return builder;
}

export function link(title: string, url: string): DashboardLinkBuilder {
  const builder = new DashboardLinkBuilder(title)
    .type('link' as DashboardLink['type'])
    .url(url)
    .targetBlank(true);
  // The SDK's default would hide the link in a menu.
  delete builder.build().placement;
  return builder;
}

/** The present value. With `named`, the legend in its place. */
export function stat(panel: Panel, named: boolean = false): StatBuilder {
  return filled(
    new StatBuilder(),
    panel,
    targetsOf(panel.queries).map((target) => target.instant()),
  )
    .height(4)
    .noValue('–')
    .colorMode(common.BigValueColorMode.None)
    .textMode(named ? common.BigValueTextMode.Name : common.BigValueTextMode.Auto)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']));
}

export function graph(panel: Panel, stacked: boolean = false): GraphBuilder {
  return filled(
    new GraphBuilder(),
    panel,
    targetsOf(panel.queries).map((target) => target.range()),
  )
    .height(7)
    .min(0)
    .fillOpacity(stacked ? 60 : 10)
    .lineInterpolation(stacked ? common.LineInterpolation.StepAfter : common.LineInterpolation.Linear)
    .colorScheme(new FieldColorBuilder().mode(FieldColorModeId.PaletteClassic))
    .stacking(
      new common.StackingConfigBuilder().mode(
        stacked ? common.StackingMode.Normal : common.StackingMode.None,
      ),
    )
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(
      new common.VizTooltipOptionsBuilder()
        .mode(common.TooltipDisplayMode.Multi)
        .sort(common.SortOrder.Descending),
    );
}

/** A column for each query, joined on their labels. */
export function table(panel: Panel): TableBuilder {
  const targets = targetsOf(panel.queries).map((target) => target.instant().format(PromQueryFormat.Table));
  const columns = targets
    .map((target) => target.build())
    .map(({ refId, legendFormat }) => [`Value #${refId}`, legendFormat] as const);
  return filled(new TableBuilder(), panel, targets)
    .height(8)
    .withTransformation({ id: 'merge', options: {} })
    .withTransformation({
      id: 'organize',
      options: { excludeByName: { Time: true }, renameByName: Object.fromEntries(columns) },
    });
}
