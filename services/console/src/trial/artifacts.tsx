import { useEffect, useRef, useState } from 'preact/hooks';
import { describeBytes } from '#libs/core/spec';
import { Aside, Block, type Content, Table } from '#libs/reports/components';
import { addressOf, MAX_SHOWN_BYTES, type StoredFile, useArtifactText } from '../api/artifacts.js';
import { useMayAct } from '../api/farm.js';
import { Empty, Loaded } from '../parts/states.js';
import { type Attempt, isOpen, type Links, type Trial } from './trial.js';

interface AttemptProps {
  trial: Trial;
  attempt: Attempt;
}

export function NoArtifacts({ trial }: Pick<AttemptProps, 'trial'>): Content {
  const mayAct = useMayAct();
  if (trial.withheld)
    return (
      <Empty title="Its task is sealed.">
        Its conversation, changes and artifacts are shown to no token.
      </Empty>
    );
  if (isOpen(trial)) return <Empty title="Its artifacts are stored once the attempt has ended." />;
  return (
    <Empty
      title={
        mayAct
          ? 'This attempt stored no artifacts.'
          : 'Its artifacts are withheld from a read-only token, or were not stored.'
      }
    />
  );
}

export function CutNote({ artifact: { bytes, name } }: { artifact: StoredFile }): Content {
  return (
    bytes > MAX_SHOWN_BYTES && (
      <Aside>
        This is the first {describeBytes(MAX_SHOWN_BYTES)} of {describeBytes(bytes)}. Download {name} for the
        rest.
      </Aside>
    )
  );
}

function Text({ artifact }: { artifact: StoredFile }): Content {
  return (
    <Loaded query={useArtifactText(artifact)}>
      {(text) => [<Block>{text || '(empty)'}</Block>, <CutNote artifact={artifact} />]}
    </Loaded>
  );
}

/** It is fetched once it is unfolded. */
export function ArtifactText({ artifact }: { artifact: StoredFile }): Content {
  const [isUnfolded, setUnfolded] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setUnfolded(currentTarget.open)}>
      <summary>
        {artifact.name} <small>{describeBytes(artifact.bytes)}</small>
      </summary>
      {isUnfolded && <Text artifact={artifact} />}
    </details>
  );
}

export function Artifacts({
  trial,
  attempt,
  links,
  chosen,
}: AttemptProps & { links: Links; chosen: string | null }): Content {
  const shown = attempt.artifacts.find(({ name }) => name === chosen);
  const card = useRef<HTMLElement>(null);
  useEffect(() => card.current?.focus(), [chosen]);
  if (attempt.artifacts.length === 0) return <NoArtifacts trial={trial} />;
  const rows = attempt.artifacts.map((artifact) => [
    artifact.name.endsWith('.gz') ? (
      artifact.name
    ) : (
      <a href={links.toArtifact(artifact.name)}>{artifact.name}</a>
    ),
    <span class="whole">{describeBytes(artifact.bytes)}</span>,
    <a href={addressOf(artifact)} download aria-label={`Download ${artifact.name}`}>
      Download
    </a>,
  ]);
  return (
    <>
      {shown && (
        <section class="card" ref={card} tabindex={-1}>
          <h2>{shown.name}</h2>
          <Text artifact={shown} />
        </section>
      )}
      <div class="card">
        <Table head={['Artifact', 'Size', 'File']} rows={rows} />
      </div>
    </>
  );
}
