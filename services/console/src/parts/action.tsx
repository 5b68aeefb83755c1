// A control that changes the farm. A read-only token sees none.

import { useMutation } from '@tanstack/preact-query';
import type { TargetedSubmitEvent } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import type { Content } from '#libs/reports/components';
import { queries } from '../api/client.js';
import { useMayAct } from '../api/farm.js';
import { Problem } from './states.js';

interface Question {
  title: string;
  text: string;
  /** The text of the button that goes ahead. */
  confirm: string;
  /** The ledger keeps a reason with each amendment. */
  needsReason?: boolean;
}

interface ActionProps {
  text: string;
  /** Without one, it acts at once. */
  question?: Question;
  act: (reason: string) => Promise<unknown>;
}

interface DialogProps {
  question: Question;
  error: Error | null;
  isPending: boolean;
  onConfirm: (reason: string) => void;
  onClose: () => void;
}

function Dialog({
  question: { title, text, confirm, needsReason },
  error,
  isPending,
  onConfirm,
  onClose,
}: DialogProps): Content {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => dialog.current?.showModal(), []);
  const submit = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    onConfirm(event.currentTarget.querySelector('input')?.value ?? '');
  };
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form onSubmit={submit}>
        <h2 id={titleId}>{title}</h2>
        <p>{text}</p>
        {needsReason && (
          <label class="field">
            <span>Reason, which the ledger keeps</span>
            <input required />
          </label>
        )}
        {error && <Problem error={error} />}
        <div class="actions">
          <button type="button" onClick={() => dialog.current?.close()}>
            Back
          </button>
          <button class="primary" disabled={isPending}>
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export function Action({ text, question, act }: ActionProps): Content {
  const [isAsking, setAsking] = useState(false);
  const { mutate, reset, error, isPending } = useMutation({
    mutationFn: act,
    onSuccess() {
      setAsking(false);
      void queries.invalidateQueries();
    },
  });
  const start = (): void => {
    reset();
    if (question) setAsking(true);
    else if (!isPending) mutate('');
  };
  return (
    useMayAct() && (
      <>
        <button type="button" onClick={start}>
          {text}
        </button>
        {!question && error && <Problem error={error} />}
        {question && isAsking && (
          <Dialog
            question={question}
            error={error}
            isPending={isPending}
            onConfirm={mutate}
            onClose={() => setAsking(false)}
          />
        )}
      </>
    )
  );
}
