import { useContext } from 'preact/hooks';
import type { Content } from '#libs/reports/components';
import { ViewerContext } from '../api/farm.js';

/** An experiment's workflow has its id, and so has a trial's. A read-only token gets no link. */
export function WorkflowLink({ id }: { id: string }): Content {
  const ui = useContext(ViewerContext)?.temporalUiUrl;
  return (
    ui && (
      <a class="button" href={`${ui}/workflows/${encodeURIComponent(id)}`} target="_blank" rel="noreferrer">
        Workflow ↗
      </a>
    )
  );
}
