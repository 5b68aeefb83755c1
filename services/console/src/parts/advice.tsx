import type { Content } from '#libs/reports/components';

/** The farm's own advice, which has keys and commands between backticks. */
export function Advice({ text }: { text: string | null | undefined }): Content {
  return (
    text && (
      <p class="aside">{text.split('`').map((part, index) => (index % 2 ? <code>{part}</code> : part))}</p>
    )
  );
}
