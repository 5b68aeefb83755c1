import type { TargetedSubmitEvent } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Children, Content } from '#libs/reports/components';
import { type Params, useAddress } from '../addresses.js';

export type Option = [value: string, text: string];

interface SelectProps {
  label: string;
  value: string | null | undefined;
  options: Option[];
  /** The text of the choice that has no value. */
  none?: string;
  onChoose: (value: string | null) => void;
}

export function toOptions(values: readonly string[], textOf: (value: string) => string = String): Option[] {
  return values.map((value) => [value, textOf(value)]);
}

export function Select({ label, value, options, none, onChoose }: SelectProps): Content {
  // An address may name what the list does not.
  const unlisted = value && !options.some(([known]) => known === value) ? toOptions([value]) : [];
  return (
    <label class="field">
      <span>{label}</span>
      <select value={value ?? ''} onChange={({ currentTarget }) => onChoose(currentTarget.value || null)}>
        {none && <option value="">{none}</option>}
        {[...options, ...unlisted].map(([own, text]) => (
          <option value={own}>{text}</option>
        ))}
      </select>
    </label>
  );
}

/** It sets one parameter of the address, and goes back to the first page of a list. */
export function ParamSelect({
  name,
  ...select
}: Omit<SelectProps, 'value' | 'onChoose'> & { name: string }): Content {
  const { get, change } = useAddress();
  const value = get(name) ?? (select.none ? null : select.options[0]?.[0]);
  return <Select {...select} value={value} onChoose={(chosen) => change({ [name]: chosen, after: null })} />;
}

export function ParamCheckbox({ name, label }: { name: string; label: string }): Content {
  const { get, change } = useAddress();
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={get(name) !== null}
        onChange={({ currentTarget }) => change({ [name]: currentTarget.checked ? 'yes' : null })}
      />
      {label}
    </label>
  );
}

/** Its text reaches the address when its `Filters` are submitted. */
export function ParamText({
  name,
  label,
  hint,
  isWide,
}: {
  name: string;
  label: string;
  hint?: string;
  isWide?: boolean;
}): Content {
  const value = useAddress().get(name) ?? '';
  const input = useRef<HTMLInputElement>(null);
  // The field itself stays, and so keeps the keyboard's focus.
  useLayoutEffect(() => {
    if (input.current) input.current.value = value;
  }, [value]);
  return (
    <label class={isWide ? 'field grow' : 'field'}>
      <span>{label}</span>
      <input
        type="search"
        name={name}
        ref={input}
        placeholder={hint}
        spellcheck={false}
        autocapitalize="off"
      />
    </label>
  );
}

/** `submit` is the text of its button, which only fields of text need. */
export function Filters({ children, submit }: Children & { submit?: string }): Content {
  const { change } = useAddress();
  const apply = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const typed = [...new FormData(event.currentTarget)].map(([name, text]) => [name, text || null]);
    change({ ...(Object.fromEntries(typed) as Params), after: null });
  };
  return (
    <form class="filters" onSubmit={apply}>
      {children}
      {submit && <button class="primary">{submit}</button>}
    </form>
  );
}

export function Pager({
  pageInfo,
}: {
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}): Content {
  const { get, hrefWith } = useAddress();
  return (
    <div class="actions">
      {get('after') && (
        <a class="button" href={hrefWith({ after: null })}>
          First page
        </a>
      )}
      {pageInfo.hasNextPage && (
        <a class="button" href={hrefWith({ after: pageInfo.endCursor })} onClick={() => scrollTo(0, 0)}>
          Next page
        </a>
      )}
    </div>
  );
}
