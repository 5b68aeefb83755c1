import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

const PURE = readdirSync(join(import.meta.dirname, 'libs')).filter((name) =>
  JSON.parse(readFileSync(join(import.meta.dirname, 'libs', name, 'project.json'), 'utf8')).tags?.includes(
    'pure',
  ),
);

const forbid = (message, regex, allowTypeImports = false) => ({ message, regex, allowTypeImports });
const imports = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});

const sideways = forbid('Reach another project through its #name.', '^(\\.\\./)+([\\w-]+/)+src/');
const upward = forbid(
  'Imports point one way: services, then workflows and activities, then libs.',
  '^#(activities/|workflows/|rig$)',
);

// nx names one project's file, so that linting it does not load the types of all.
const project = process.env.LINT_TSCONFIG ?? 'tsconfig.json';

export default defineConfig(
  { ignores: ['dist', '.nx', 'examples', 'libs/*/src/*/generated'] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    files: ['**/*.mjs'],
    languageOptions: {
      globals: Object.fromEntries(
        ['console', 'process', 'setInterval', 'clearInterval'].map((name) => [name, 'readonly']),
      ),
    },
  },
  {
    files: ['**/src/**/*.{ts,tsx}', 'workflows/client/*.ts', 'scripts/generate/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { project, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': 'error',
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'MemberExpression[object.property.name="env"][property.name=/^TRIALFARM_/]',
          message: 'Declare the variable in #libs/host/settings, and read it from there.',
        },
      ],
      // An implementation of an asynchronous interface may have nothing to wait for.
      '@typescript-eslint/require-await': 'off',
    },
  },
  imports(['activities/*/src/**'], sideways),
  imports(['libs/*/src/**'], sideways, upward),
  imports(
    ['libs/runner/src/**'],
    sideways,
    upward,
    forbid('The runner knows nothing of Temporal or the database.', '^(@temporalio/|#libs/store/)'),
  ),
  imports(
    [`libs/{${PURE.join()}}/src/**`],
    sideways,
    upward,
    forbid(
      'A pure lib imports no Temporal, database or file system.',
      '^(node:(?!(crypto|path|util)$)|(fs|net|http|child_process|pg|minio)(/|$)|@temporalio/|@prisma/)',
    ),
    forbid('A pure lib imports only pure libs.', `^#libs/(?!(${PURE.join('|')})/)`),
  ),
  imports(
    ['libs/client/src/graphql/**'],
    forbid('This client also runs in a browser.', '^(?!\\./|graphql-ws$)'),
  ),
  imports(
    ['workflows/src/**'],
    sideways,
    forbid(
      'Workflows are deterministic: import only types from there.',
      '^(?!\\./|@temporalio/(workflow|common)$|#libs/core/temporal$)',
      true,
    ),
  ),
);
