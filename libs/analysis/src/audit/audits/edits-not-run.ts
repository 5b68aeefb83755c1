import { posix } from 'node:path';
import { isFinishing, isShellTool } from '#libs/analysis/wire';
import { type Action, listActions } from '../actions.js';
import { atExchange, type Audit, type Evidence } from '../audit.js';
import { isSourceFile } from '../lines.js';
import { listInvocations } from '../shell.js';
import { isInPlace, writtenBy } from '../writes.js';

const RUNNING_TOOL = /test|run|exec|python|repl\b|build|compile|lint|check|diagnos|process|browser|stdin/i;
/** Any other program may run or check the code. */
const INERT_PROGRAM =
  /^(|cd|pwd|ls|cat|nl|head|tail|less|wc|[ef]?grep|rg|find|fd|tree|stat|file|diff|sort|uniq|cut|tr|echo|printf|sed|awk|tee|touch|mkdir|cp|mv|rm|chmod|git|patch|apply_patch|which|true|sleep|export|done|fi|for|submit)$/;

function runs({ command, call }: Action): boolean {
  if (command === null) return RUNNING_TOOL.test(call.name) && !isFinishing(call);
  return listInvocations(command).some((one) => !INERT_PROGRAM.test(one.program) && !isInPlace(one));
}

function hadShell({ turns }: Evidence): boolean {
  const offered = turns.flatMap(({ tools }) => tools);
  return offered.length === 0 || offered.some(({ name }) => isShellTool(name) || RUNNING_TOOL.test(name));
}

export const editsNotRun: Audit = {
  code: 'EDITS_NOT_RUN',
  quotesNothing: true,
  check(evidence) {
    const { grading, end, changes } = evidence;
    // A model that a limit stopped, or that had no shell, had no choice.
    if (grading.grade === 'PASS' || end.ending !== 'EXITED' || end.exitCode !== 0 || !hadShell(evidence))
      return null;
    const sources = [...changes.added, ...changes.modified].filter(isSourceFile);
    const names = new Set(sources.map((path) => posix.basename(path)));
    const extensions = new Set(sources.map((path) => `*${posix.extname(path)}`));
    const actions = listActions(evidence);
    const lastRun = actions.findLastIndex(runs);
    const edit = actions.slice(lastRun + 1).findLast((action) =>
      writtenBy(action)
        .flatMap((text) => text.split(/\\n|[\s/"']/))
        .some((name) => names.has(name) || extensions.has(name)),
    );
    if (!edit) return null;
    return {
      message: `The model edited code and ran nothing ${lastRun === -1 ? 'at all' : 'after its last edit'}: no test, build or program. Name the test command in the prompt.`,
      evidence: atExchange(edit.exchange),
    };
  },
};
