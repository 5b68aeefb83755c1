import { join } from 'node:path';
import { defineConfig } from 'vite';
import { COMPONENT_STYLE } from '../../libs/reports/src/components/style.js';

const SHARED_STYLE = 'virtual:components.css';

export default defineConfig({
  base: '/console/',
  logLevel: 'warn',
  plugins: [
    {
      name: 'shared-style',
      resolveId: (id) => (id === SHARED_STYLE ? id : null),
      load: (id) => (id === SHARED_STYLE ? COMPONENT_STYLE : null),
    },
    {
      name: 'browser-only',
      generateBundle(_options, bundle) {
        // zod tries `eval`, which the content security policy refuses.
        const unfit = Object.values(bundle)
          .flatMap(({ imports = [], moduleIds = [] }) => [...imports, ...moduleIds])
          .find((id) => /^node:|\/node_modules\/zod\//.test(id));
        if (unfit)
          this.error(
            `The console takes something from a file that needs ${unfit}. Move that to a file of its own.`,
          );
      },
    },
  ],
  build: {
    outDir: join(import.meta.dirname, '../../dist/services/console'),
    emptyOutDir: true,
    // The content security policy allows files only.
    assetsInlineLimit: 0,
    license: { fileName: 'licenses.md' },
    reportCompressedSize: false,
    rolldownOptions: {
      checks: { bundlerTimings: false },
      // A library's part may import these. The little that the console takes from it does not.
      external: /^node:/,
      treeshake: {
        manualPureFunctions: ['z'],
        moduleSideEffects: (id) => /\.(css|html)$|\/services\/console\/|\/preact\//.test(id),
      },
    },
  },
});
