import { type Json, parseArgumentsSoFar } from '#libs/analysis/wire';
import type { ReadableTurn } from '#libs/core/protocol';
import { count, duration, plural, shortened } from '#libs/reports/words';
import { Block, type Content, Link, Notice } from './basics.js';
import { Chart, Line } from './chart.js';

/** A text's start, and its end, where a command's verdict is. What lies between is folded, unless that is short too. */
const HEAD = /^(?:.{0,160}\n){0,7}.{0,400}/;
const TAIL = { lines: 5, chars: 400 };
const FOLDED_FROM = { lines: 6, chars: 600 };
const SPEAKERS = {
  SYSTEM: 'System prompt',
  USER: 'User',
  TOOL: 'Tool result',
  ASSISTANT: 'Given as the model’s',
};

interface TextProps {
  text: string;
  /** Past this, its middle is left out. */
  maxChars?: number | undefined;
  isUnfolded?: boolean | undefined;
}

export function LongText({ text: whole, maxChars = Infinity, isUnfolded }: TextProps): Content {
  const text = shortened(whole.trimEnd(), maxChars);
  const head = HEAD.exec(text)?.[0] ?? '';
  const tail = text.slice(head.length).slice(-TAIL.chars).split('\n').slice(-TAIL.lines).join('\n');
  const middle = text.slice(head.length, text.length - tail.length).replace(/^\n|\n$/g, '');
  const lines = middle.split('\n').length;
  if (lines < FOLDED_FROM.lines && middle.length < FOLDED_FROM.chars) return <Block>{text}</Block>;
  return (
    <div class="long">
      <Block>{head}</Block>
      <details open={isUnfolded}>
        <summary>
          {lines < FOLDED_FROM.lines ? plural(middle.length, 'more character') : plural(lines, 'more line')}
        </summary>
        <Block>{middle}</Block>
      </details>
      <Block>{tail}</Block>
    </div>
  );
}

type TextOptions = Omit<TextProps, 'text'>;

function Arguments({ input, options }: { input: Json; options: TextOptions }): Content {
  return (
    <dl class="arguments">
      {Object.entries(input).map(([name, value]) => [
        <dt>{name}</dt>,
        <dd>
          <LongText text={typeof value === 'string' ? value : JSON.stringify(value)} {...options} />
        </dd>,
      ])}
    </dl>
  );
}

function Call({ call, options }: { call: ReadableTurn['calls'][number]; options: TextOptions }): Content {
  const input = parseArgumentsSoFar(call.arguments);
  return (
    <div class="call">
      <b class="tool">{call.name}</b>
      {input ? (
        <Arguments input={input} options={options} />
      ) : (
        <LongText text={call.arguments} {...options} />
      )}
      {call.result !== null && (
        <div class="result">
          <small>Result</small>
          <LongText text={call.result || '(empty)'} {...options} />
        </div>
      )}
    </div>
  );
}

function describeTurn({
  kind,
  durationMs,
  contextTokens,
  cachedTokens,
  completionTokens,
}: ReadableTurn): string {
  return [
    kind === 'SIDE' && 'a side request',
    durationMs === null ? 'arriving' : duration(durationMs),
    contextTokens !== null &&
      `${count(contextTokens)} tokens in${cachedTokens ? `, ${count(cachedTokens)} of them cached` : ''}`,
    completionTokens !== null && `${count(completionTokens)} out`,
  ]
    .filter(Boolean)
    .join(' · ');
}

interface TurnProps extends TextOptions {
  turn: ReadableTurn;
  href?: string;
  /** What the page has to say of it, such as a finding. */
  children?: Content;
}

export function TurnView({ turn, href, children, ...options }: TurnProps): Content {
  const { number, kind, inputs, reasoning, reply, calls, finishReason, error, whole, durationMs } = turn;
  const faults = [
    finishReason === 'length' && 'It was cut at the output limit.',
    !whole && durationMs !== null && 'It was broken off.',
    error && `Error: ${error}`,
  ].filter(Boolean);
  return [
    turn.compacted && <Notice>The agent compacted its conversation here.</Notice>,
    inputs.map(({ role, text, media }) => (
      <details class="input" open={options.isUnfolded || (role !== 'SYSTEM' && kind === 'MAIN')}>
        <summary>
          {SPEAKERS[role]}{' '}
          <small>
            {plural(text.length, 'character')}
            {media > 0 && `, ${plural(media, 'attachment')}`}
          </small>
        </summary>
        <LongText text={text} {...options} />
      </details>
    )),
    <div class={kind === 'SIDE' ? 'turn side' : 'turn'}>
      <p class="turn-head">
        <b>
          <Link href={href}>Turn {number}</Link>
        </b>{' '}
        <small>{describeTurn(turn)}</small>
      </p>
      {children}
      {reasoning && (
        <div class="reasoning">
          <small>Reasoning</small>
          <LongText text={reasoning} {...options} />
        </div>
      )}
      {reply.trim() && <p class="reply">{shortened(reply.trim(), options.maxChars ?? Infinity)}</p>}
      {calls.map((call) => (
        <Call call={call} options={options} />
      ))}
      {faults.length > 0 && <p class="bad">{faults.join(' ')}</p>}
    </div>,
  ];
}

interface ContextChartProps {
  /** The turns of the main conversation. */
  points: { number: number; size: number; compacted: boolean }[];
  unit: 'tokens' | 'bytes';
}

export function ContextChart({ points, unit }: ContextChartProps): Content {
  const compacted = points.filter((point) => point.compacted);
  return (
    points.length > 1 && (
      <Chart
        title={`Prompt size, in ${unit}${compacted.length > 0 ? `, with ${plural(compacted.length, 'compaction')} dashed` : ''}`}
        xTitle="turn"
        across={{ values: points.map(({ number }) => number) }}
        up={{ values: points.map(({ size }) => size) }}
        draw={({ x, y, top, bottom }) => [
          compacted.map(({ number }) => <path class="mark" d={`M${x(number)} ${top}V${bottom}`} />),
          <Line points={points.map(({ number, size }) => [x(number), y(size)])} />,
        ]}
      />
    )
  );
}
