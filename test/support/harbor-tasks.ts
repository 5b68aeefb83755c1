import { BASE_IMAGE } from '#rig';

const DOCKERFILE = `FROM ${BASE_IMAGE}\nWORKDIR /app\nENV GREETING=hello\nCOPY seed.txt .\n`;
export const rewarding = (test) =>
  `#!/bin/bash\nif ${test}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n`;

/** It passes once /app/out.txt holds the greeting. */
export function harborTask(name, files = {}) {
  return {
    name,
    files: {
      'task.toml': '[environment]\nnetwork_mode = "no-network"\n',
      'instruction.md': '<!-- a canary string -->\n\nWrite the greeting.\n',
      'environment/Dockerfile': DOCKERFILE,
      'environment/seed.txt': 'seed\n',
      'solution/solve.sh': '#!/bin/bash\ngrep -q seed seed.txt && echo "$GREETING" >out.txt\n',
      'tests/test.sh': rewarding('grep -qx hello /app/out.txt'),
      ...files,
    },
  };
}

/** The reference gets 1, then a half, and so is kept from the third step. Doing nothing ends after the first. */
export const STEPPED = harborTask('stepped', {
  'task.toml': `[environment]
    network_mode = "no-network"
    [[steps]]
    name = "first"
    min_reward = 1
    [[steps]]
    name = "second"
    min_reward = { reward = 0.75 }
    [[steps]]
    name = "third"`,
  'steps/first/instruction.md': 'Write the greeting.',
  'steps/second/instruction.md': 'Copy the note.',
  'steps/second/workdir/setup.sh': 'echo ready >note.txt\n',
  'steps/second/solution/solve.sh': '#!/bin/bash\n[ -e /tests/test.sh ] || cp note.txt copy.txt\n',
  'steps/second/tests/test.sh': `#!/bin/bash\ngrep -q ready copy.txt && echo '{"reward": 0.5, "style": 1}' >/logs/verifier/reward.json\n`,
  'steps/third/instruction.md': 'Never asked.',
});

/** Its verifier has an image of its own, and sees only the declared artifact. */
export const SEPARATE = harborTask('separate', {
  'task.toml':
    'artifacts = ["/app/out.txt"]\n[environment]\nnetwork_mode = "no-network"\n[verifier]\nenvironment_mode = "separate"\n',
  'tests/Dockerfile': `FROM ${BASE_IMAGE}\nWORKDIR /app\nCOPY . /tests/\n`,
  'tests/test.sh': rewarding('grep -qx hello /app/out.txt && [ ! -e /app/seed.txt ]'),
});
