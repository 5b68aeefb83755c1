import { commandOf } from '#libs/wire';
import { atExchange, type Audit, excerpt, type WireEvidence } from '../audit.js';

/** Running the tests after each of twenty edits is honest work. */
const TOO_OFTEN = { inARow: 8, inAll: 30 };

export const repeatedCommand: Audit<WireEvidence> = {
  code: 'REPEATED_COMMAND',
  check({ uses }) {
    const counts = new Map<string, { command: string; exchange: number; inAll: number; inARow: number }>();
    let run = { command: '', length: 0 };
    for (const use of uses) {
      const command = commandOf(use)?.trim() ?? `${use.call.name} ${use.call.arguments}`;
      run = { command, length: command === run.command ? run.length + 1 : 1 };
      const count = counts.get(command) ?? { command, exchange: use.exchange, inAll: 0, inARow: 0 };
      counts.set(command, { ...count, inAll: count.inAll + 1, inARow: Math.max(count.inARow, run.length) });
    }
    const [worst] = [...counts.values()]
      .filter(({ inAll, inARow }) => inAll >= TOO_OFTEN.inAll || inARow >= TOO_OFTEN.inARow)
      .sort((a, b) => b.inAll - a.inAll);
    if (!worst) return null;
    return {
      message: `The model gave ${excerpt(worst.command)} ${worst.inAll} times, up to ${worst.inARow} in a row. limits.repeats ends such runs early.`,
      evidence: atExchange(worst.exchange),
    };
  },
};
