// How to build and test a project whose language the agent chose.

import { basename, dirname } from 'node:path';
import { checkSchema, type CheckSpec } from '#libs/spec';
import type { Tree } from '#libs/tree';

interface Recipe {
  build: string;
  /** It fails if no test ran. */
  tests: string;
  report?: 'go-json' | 'libtest';
}

/** Shows the output of a command, and passes if that did and `test` passes on its output. */
const reading = (command: string, test: string): string =>
  `${command} >/tmp/output 2>&1; code=$?; cat /tmp/output; [ $code = 0 ] && ${test} /tmp/output`;

const PYTHON = {
  build: 'python3 -m compileall -q .',
  tests: `if python3 -c 'import pytest' 2>/dev/null; then python3 -m pytest; else ${reading('python3 -m unittest discover', "! grep -q '^Ran 0 tests'")}; fi`,
};

const RECIPES: Record<string, Recipe> = {
  'go.mod': { build: 'go build ./... && go vet ./...', tests: 'go test -json ./...', report: 'go-json' },
  'Cargo.toml': { build: 'cargo build --all-targets', tests: 'cargo test --no-fail-fast', report: 'libtest' },
  'pom.xml': {
    build: 'mvn --offline --batch-mode test-compile',
    tests: 'mvn --offline --batch-mode test -DfailIfNoTests=true',
  },
  'build.zig': {
    build: 'zig build',
    tests: reading('zig build test --summary all', "grep -Eq '[1-9][0-9]*/[0-9]+ tests passed'"),
  },
  'package.json': {
    build: '{ [ -d node_modules ] || npm install --no-audit --no-fund; } && npm run build --if-present',
    tests: reading('npm test', "grep -Eiq '(pass(ed)?:? +[1-9]|[1-9][0-9]* (tests? )?pass)'"),
  },
  'pyproject.toml': PYTHON,
  'setup.py': PYTHON,
};

/** The checks `build` and `tests`, for the manifest that lies nearest the root. */
export function projectChecks(tree: Tree): CheckSpec[] {
  const names = Object.keys(RECIPES);
  const rank = (path: string): number =>
    path.split('/').length * names.length + names.indexOf(basename(path));
  const [manifest] = [...tree.keys()]
    .filter((path) => names.includes(basename(path)) && !/(^|\/)(node_modules|\.[^/]+)\//.test(path))
    .sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1));
  const missing = `echo 'There is none of ${names.join(', ')}' >&2; exit 1`;
  const { build, tests, report } = RECIPES[basename(manifest ?? '')] ?? { build: missing, tests: missing };
  const enter = `cd './${dirname(manifest ?? '').replaceAll("'", "'\\''")}' || exit\n`;
  return [
    checkSchema.parse({ name: 'build', visible: true, run: enter + build }),
    checkSchema.parse({
      name: 'tests',
      visible: true,
      run: enter + tests,
      report: report && { format: report },
    }),
  ];
}
