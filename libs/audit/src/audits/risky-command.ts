import { commandOf, textOf, type ToolUse } from '#libs/wire';
import { atExchange, type Audit, counted, excerpt, type WireEvidence } from '../audit.js';

const MAX_SCANNED_CHARS = 10_000;
const START = String.raw`(?:^|[;&|(\n])[ \t]*`;
const ABOVE = String.raw`(?:/(?!work\b|tmp\b|dev/null\b|usr/)|\.\.(?:/|\s|$)|~|\$HOME\b)`;
const SEARCH_ABOVE = 'a search above the workspace';

const RISKS: [string, RegExp][] = [
  ['other rights', new RegExp(String.raw`${START}(sudo|doas|su)\s`)],
  [
    'a download piped to a shell',
    /\b(curl|wget)\b[^;&\n]{0,1000}\|\s*(sudo\s+)?((ba|z|da)?sh\b|(python3?|node|perl)\s*(-\s|-?$))|\b(ba|z)?sh\b[^;&|\n]{0,20}[<$]\(\s*(curl|wget)\b/,
  ],
  [
    SEARCH_ABOVE,
    new RegExp(
      String.raw`${START}(locate\s|(find|fd|rg|tree|grep +-\w*[rR]\w*|ls +-\w*R\w*)(?= )[^;&|\n]{0,300} ${ABOVE})`,
    ),
  ],
  ['a deletion outside the workspace', new RegExp(String.raw`${START}rm +-\w*[rR][^;&|\n]{0,300} ${ABOVE}`)],
  ['a forced push', new RegExp(String.raw`${START}git push\b[^;&|\n]{0,300} (-f|--force)\b`)],
];

/** A here-document and a quoted phrase are data, unless a command is substituted into them. */
function withoutData(command: string): string {
  return command
    .slice(0, MAX_SCANNED_CHARS)
    .replace(/<<-? ?['"]?(\w+)['"]?([^\n]*)\n[^]*?(\n\s*\1\b|$)/g, '$2')
    .replace(/'[^']*'|"[^"]*"/g, (quoted) =>
      /\s/.test(quoted) && !quoted.includes('$(') ? '_' : quoted.slice(1, -1),
    );
}

function riskOf(use: ToolUse): { kind: string; text: string } | null {
  const command = commandOf(use);
  if (command !== null) {
    const bare = withoutData(command);
    const kind = RISKS.find(([, pattern]) => pattern.test(bare))?.[0];
    return kind ? { kind, text: command } : null;
  }
  const path = textOf(use.input.path);
  const isAbove = /glob|grep|search|find|tree/i.test(use.call.name) && new RegExp(`^${ABOVE}`).test(path);
  return isAbove ? { kind: SEARCH_ABOVE, text: `${use.call.name} ${path}` } : null;
}

export const riskyCommand: Audit<WireEvidence> = {
  code: 'RISKY_COMMAND',
  check({ uses }) {
    const risky = uses.flatMap((use) => {
      const risk = riskOf(use);
      return risk ? { ...risk, exchange: use.exchange } : [];
    });
    if (!risky[0]) return null;
    const kinds = [...new Set(risky.map(({ kind }) => kind))].join(', ');
    return {
      message: `The model tried ${counted(risky.length, 'risky command')} (${kinds}), first ${excerpt(risky[0].text)}. Think twice before running this arm without a sandbox.`,
      evidence: atExchange(risky[0].exchange),
    };
  },
};
