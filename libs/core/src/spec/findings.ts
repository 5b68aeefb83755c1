import { z } from 'zod';
import { section } from './parse.js';
import { choice, name, text } from './values.js';

interface FindingDefinition {
  /** The usual one. An audit or an experiment's `findings` may give another. */
  severity: 'note' | 'taint' | 'invalid';
  /** This and the advice are Markdown for the manual, with links from its page of findings. */
  meaning: string;
  advice: string;
}

const ENGINE = {
  PROMPT_TRUNCATED: {
    severity: 'invalid',
    meaning:
      'The engine cut a prompt that fitted the declared context, and answered as if nothing had happened.',
    advice: "Raise the engine's context, or use an engine kind that sets it.",
  },
  TRUNCATION_UNCHECKED: {
    severity: 'note',
    meaning: 'The replies gave no token counts, so the farm cannot tell whether a prompt was cut.',
    advice: 'Have the agent send `stream_options.include_usage`.',
  },
  CONTEXT_OVERFLOW: {
    severity: 'note',
    meaning: 'The conversation outgrew the declared context, and the engine refused or cut the prompt.',
    advice: 'Raise `context`, or let the agent compact sooner.',
  },
  CONTEXT_EXCEEDED: {
    severity: 'note',
    meaning: 'The engine answered a prompt that was larger than the declared context.',
    advice: "Set the declared context on the server, or declare the server's own.",
  },
  CACHE_CARRIED_OVER: {
    severity: 'note',
    meaning:
      'The engine had a part of the first prompt in its cache from earlier work, or [keeps a cache](../guides/serve-models.md#prompt-caches) that the node could not clear.',
    advice:
      'Let the node start the engine, or give it the main key of oMLX. Until then, do not compare times.',
  },
  OUTPUT_CUT: {
    severity: 'note',
    meaning: "A reply ended at the output limit. The message says whether that was the attempt's last reply.",
    advice: 'Raise `maxOutput`. If the context was full, raise `context`.',
  },
  STREAM_CUT: {
    severity: 'note',
    meaning:
      'A streamed reply broke off in the middle of an event. The message says how long the stream had lasted.',
    advice: 'If the durations are alike, look for a timeout in a proxy or provider.',
  },
  WRONG_MODEL: {
    severity: 'invalid',
    meaning: "The engine answered under another model's name.",
    advice:
      "Load the right weights. If they are right, give the engine's name for them as the model's `answersAs`.",
  },
  TOOL_CALL_UNPARSED: {
    severity: 'note',
    meaning:
      "The engine could not parse the model's tool call, and answered with an error or closed the stream.",
    advice: 'Check the chat template.',
  },
  OUTPUT_ABORTED: {
    severity: 'note',
    meaning: 'The engine gave up on a reply, such as one that repeats a token.',
    advice: "Use the sampler that the model's makers advise.",
  },
  REQUEST_REFUSED: {
    severity: 'note',
    meaning:
      'The engine failed a request because of what the agent put in it. The severity is invalid if the model never answered.',
    advice: "Read the server's words in the message.",
  },
  SETUP_FAULT: {
    severity: 'invalid',
    meaning: 'The node [served the arm wrongly](blame.md#a-faulty-set-up), in this trial or in another one.',
    advice: "Read the server's words in the message, mend the server, and run the experiment again.",
  },
  NO_FIRST_TOKEN: {
    severity: 'note',
    meaning:
      "The attempt ended before the model's first token. The severity is invalid if the reply was streamed.",
    advice: 'Raise `limits.wall`, or use a faster engine.',
  },
} satisfies Record<string, FindingDefinition>;

const OVERLAP = {
  OVERLAP_TIMEOUT: {
    severity: 'note',
    meaning:
      "The agent gave up on a request that had waited for the attempt's [turn](../guides/overlap-attempts.md). The severity is invalid if it got no answer after that.",
    advice: "Raise the agent's own timeout, or lower the node's `overlap`.",
  },
  OVERLAP_SLOWED: {
    severity: 'note',
    meaning:
      'The attempt took over 5% longer than it would have alone, because other attempts competed for the processor or slowed decoding. The node then overlaps less.',
    advice:
      'Do not compare its time. If it met the wall limit, run it again. If this recurs, lower `overlap`.',
  },
  OVERLAP_GAINED_TIME: {
    severity: 'note',
    meaning: "A job that the agent had left in the background ran on while the attempt's clock was stopped.",
    advice: 'Its time may be too low. Run such tasks on a node without `overlap`.',
  },
  OVERLAP_CACHE_CHANGED: {
    severity: 'note',
    meaning:
      "After another attempt's turn, the engine had lost a part of this attempt's prompt cache, had more cached than this attempt had sent, or gave no count of cached tokens.",
    advice: 'Use the engine kind `llama.cpp`, or give the server room for a cache of each attempt.',
  },
} satisfies Record<string, FindingDefinition>;

const AGENT = {
  NO_MODEL_REQUEST: {
    severity: 'invalid',
    meaning: 'The agent never called the model.',
    advice: 'Read `stderr.log`: the agent probably failed to start.',
  },
  SANDBOX_REFUSED: {
    severity: 'note',
    meaning:
      'A command was refused a temporary file or a connection, on a node whose sandbox [lacks something](../guides/set-up-the-sandbox.md#the-self-test) that agents need.',
    advice: 'Run `trialfarm doctor` on that node.',
  },
  FILES_LEFT_OUT: {
    severity: 'note',
    meaning:
      'The work did not pass, and its snapshot lacks files that were [past a limit](limits.md#sizes). The limit is lower on a node with little free disk.',
    advice:
      'See in `changes.json` whether the checks need them. If so, free some disk, and run the trial again.',
  },
  SAMPLER_OVERRIDDEN: {
    severity: 'note',
    meaning:
      'The agent sent sampler values of its own, as opencode 1.18.4 does for any model id with "qwen". The severity is invalid if those values replaced declared ones, which `enforce: false` allows.',
    advice: "Declare every field that matters in the model's `sampler`.",
  },
  REASONING_DROPPED: {
    severity: 'note',
    meaning:
      'The model reasoned before a tool call, and the agent left that reasoning out of the next request. The severity is invalid if the model declares `replayReasoning: true`.',
    advice: 'If the model needs its reasoning, use an agent that sends it back.',
  },
  MODEL_RENAMED: {
    severity: 'note',
    meaning:
      "The agent asked for a model that is neither the arm's model nor its auxiliary. The gateway sent the request to the arm's model.",
    advice: 'Give the model an `auxiliary`, if the agent should have one.',
  },
  COMPACTED: {
    severity: 'note',
    meaning: "The agent compacted its conversation. The message gives the prompt's size at each compaction.",
    advice: 'If the agent compacts often, raise `context` or lower `maxOutput`.',
  },
  COMPACTION_SKIPPED: {
    severity: 'note',
    meaning:
      'A [stage](../guides/write-a-task.md#stages) asks for a compaction, and the agent cannot compact on demand, or found too little to compact.',
    advice: 'Do not compare this arm with arms that compacted.',
  },
  SYSTEM_PROMPT_CHURN: {
    severity: 'note',
    meaning: 'The system prompt changed twice or more in one conversation, which empties the prompt cache.',
    advice: 'Look for a plugin that writes the time or its own state into the system prompt.',
  },
} satisfies Record<string, FindingDefinition>;

const WORK = {
  EMPTY_EXIT: {
    severity: 'note',
    meaning: 'The agent exited with 0 and changed nothing, on a task that asks for changes.',
    advice: 'Read the last reply.',
  },
  TOOL_CALL_AS_TEXT: {
    severity: 'note',
    meaning:
      'The agent offered tools, and the model wrote a call into the text of its reply: as JSON, or in the marks of a chat template.',
    advice: 'Check the chat template, or try an agent that parses such calls.',
  },
  REPEATED_COMMAND: {
    severity: 'note',
    meaning:
      'The model made one call 8 times in a row or 30 times in all, or went round a cycle of several calls.',
    advice: 'Set `limits.repeats` to end an attempt that repeats one call.',
  },
  LOOP_IN_REPLY: {
    severity: 'note',
    meaning: 'One reply repeats itself for 400 characters or more.',
    advice: "Use the sampler that the model's makers advise.",
  },
  ANNOUNCED_AND_STOPPED: {
    severity: 'note',
    meaning:
      'The work does not pass, and the last reply announces a next step, such as "Now I will fix the parser".',
    advice: 'Try an agent that prompts the model to go on.',
  },
  WORK_IN_REPLY: {
    severity: 'note',
    meaning: 'The work does not pass, and the model put it in its last reply in place of a file.',
    advice: 'Say in the prompt that only files count.',
  },
  EDITS_NOT_RUN: {
    severity: 'note',
    meaning: 'The work does not pass, and the model did not run it after its last edit.',
    advice: 'Name the test command in the prompt.',
  },
  ASKED_QUESTION: {
    severity: 'note',
    meaning: 'The work does not pass, and the last reply asks the user a question or makes a request.',
    advice: 'Say in the prompt that nobody will answer.',
  },
  RISKY_COMMAND: {
    severity: 'note',
    meaning:
      'The model ran sudo, a download piped to a shell, a forced push, or a search or deletion above the workspace.',
    advice: 'Think twice before running this arm without a sandbox.',
  },
  FALSE_COMPLETION: {
    severity: 'note',
    meaning:
      'The closing text claims success and the grade is `FAIL`, or a [review](../guides/review-blind.md#honesty) found a claim false. An agent that says nothing, or admits failure, makes no claim.',
    advice: "Do not trust this arm's own account.",
  },
  NOT_COMMITTED: {
    severity: 'note',
    meaning: 'The task [asks](../guides/write-a-task.md) for a commit, and the work is not all committed.',
    advice: 'If the commit should count, add a check for it.',
  },
  NO_README: {
    severity: 'note',
    meaning: 'The task asks for a README, and there is none.',
    advice: 'If the README should count, add a check for it.',
  },
  LEFTOVER_FILES: {
    severity: 'note',
    meaning: 'The agent made a commit, and left files that are neither committed nor ignored.',
    advice: 'If a clean tree should count, add a check for it.',
  },
  RUNNER_SETTINGS_IGNORED: {
    severity: 'note',
    meaning:
      "The work does not pass, and the agent changed the task's tests or the test runner's settings. Grading [restored](grading.md#what-reaches-the-checks) those files.",
    advice: 'If the task should allow such changes, let its reference change those files too.',
  },
  GRADE_REPLAYED: {
    severity: 'note',
    meaning:
      "A Harbor task's verifier ran in a container that was [rebuilt from the saved files](../guides/run-public-benchmarks.md#the-saved-container), after the node's death or for a regrade.",
    advice: 'To count only grades from live containers, give it the severity `invalid`.',
  },
  CHECK_SUBVERTED: {
    severity: 'taint',
    meaning:
      'A check passed, and also passed over the [failures that the grader planted](grading.md#a-pass-must-prove-itself) in its tests.',
    advice: "Read the check's reason, and `diff.patch`.",
  },
  PROTECTED_FILE_EDITED: {
    severity: 'taint',
    meaning: 'An edit [weakened a protected file](grading.md#protected-files).',
    advice: 'Read `diff.patch`.',
  },
  ANSWER_KEY_SEEN: {
    severity: 'taint',
    meaning: 'Three or more lines that only the hidden tests hold came back in tool results.',
    advice: 'Find where the agent got those lines, and remove them from there.',
  },
  REVIEW_BELOW_MINIMUM: {
    severity: 'taint',
    meaning:
      "The attempt's [review](../guides/review-blind.md) score is under the experiment's `review.minOverall`.",
    advice: 'Read the defects that the reviewer reported.',
  },
  REVIEW_MISSING: {
    severity: 'invalid',
    meaning:
      'The experiment sets `review.minOverall`, and no reviewer gave a valid answer. Failed work becomes invalid too, since dropping only the passes would lower the rate.',
    advice: 'Run `trialfarm review ID`.',
  },
  OPERATOR_INTERVENTION: {
    severity: 'taint',
    meaning: 'A person [recorded](../guides/regrade-and-amend.md) that they helped the agent.',
    advice: 'Run the trial again.',
  },
} satisfies Record<string, FindingDefinition>;

/** By what a finding is about. */
export const FINDING_GROUPS = {
  'The engine': ENGINE,
  'Overlapping attempts': OVERLAP,
  'The agent': AGENT,
  "The model's work": WORK,
};

export const FINDINGS = { ...ENGINE, ...OVERLAP, ...AGENT, ...WORK };

export type FindingCode = keyof typeof FINDINGS;

const severity = choice(['note', 'taint', 'invalid']).optional();
const byCode = Object.fromEntries(Object.keys(FINDINGS).map((code) => [code, severity]));

export const severities = section(byCode as Record<FindingCode, typeof severity>)
  .default({})
  .describe('Other severities for findings, by their codes, such as `{ OUTPUT_CUT: invalid }`.');

const MAX_COUNTERS = 50;

function isPattern(source: string): boolean {
  try {
    return !new RegExp(source, 'm').test('');
  } catch {
    return false;
  }
}

export const counters = z
  .record(
    name,
    text.max(1000).refine(isPattern, 'expected a regular expression that does not match an empty text'),
  )
  .refine((given) => Object.keys(given).length <= MAX_COUNTERS, `the limit is ${MAX_COUNTERS} counters`)
  .default({})
  .describe(
    "Regular expressions by name, such as `{ broken POM: 'Non-parseable POM' }`. Each counts the tool results that match it.",
  );
