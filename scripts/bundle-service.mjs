// Node.js keeps the text and the records of every module that it has loaded, and the API would load three thousand. So
// each program that runs all day becomes one file, without the code that it never calls.
import { Buffer } from 'node:buffer';
import { basename, dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'vite';

/** They load files or native code that lie beside them, or share their classes with one that does. */
const UNBUNDLED = [/^@temporalio\//, /^@grpc\//, 'piscina'];
/** Not installed. Libraries load them only for features that Trialfarm does not use. */
const OPTIONAL = [
  /^@nestjs\/(microservices|websockets)/,
  /^@apollo\/(subgraph|gateway)/,
  /^class-(validator|transformer)/,
  /fastify/,
  ...['ts-morph', 'pg-native', 'bufferutil', 'utf-8-validate', 'fsevents'],
];

/**
 * Prisma's compiler comes as Base64 in a module, whose text and value would both stay in memory. Its reader takes bytes too.
 * @type {import('vite').Plugin}
 */
const compilerAsBytes = {
  name: 'compiler-as-bytes',
  load: {
    filter: { id: /\.wasm-base64\.mjs$/ },
    async handler(id) {
      const { wasm } = await import(pathToFileURL(id).href);
      const source = Buffer.from(wasm, 'base64');
      this.emitFile({ type: 'asset', name: 'query-compiler.wasm', source });
      return `import { readFileSync } from 'node:fs';
        export const wasm = readFileSync(new URL('query-compiler.wasm', import.meta.url));`;
    },
  },
};

/** Replaces a compiled file with its bundle. @param {string} file @returns {Promise<void>} */
export async function bundleService(file) {
  const parts = `${basename(file, '.js')}-parts`;
  await build({
    configFile: false,
    logLevel: 'warn',
    plugins: [compilerAsBytes],
    // Each import gives the file that it gives in Node.js.
    ssr: { noExternal: true, resolve: { conditions: ['node'], mainFields: ['main'] } },
    build: {
      ssr: resolve(file),
      ssrEmitAssets: true,
      outDir: dirname(file),
      emptyOutDir: false,
      license: { fileName: `${parts}/licenses.md` },
      rolldownOptions: {
        checks: { ineffectiveChunkOptimization: false, bundlerTimings: false },
        external: [...UNBUNDLED, ...OPTIONAL],
        treeshake: { moduleSideEffects: (id) => !id.startsWith(resolve('dist/libs')) },
        output: {
          chunkFileNames: `${parts}/[name]-[hash].js`,
          assetFileNames: `${parts}/[name][extname]`,
          // Nest names each type of the schema after its class.
          keepNames: true,
          // One other character would double the memory that the whole text takes.
          charset: 'ascii',
          comments: false,
        },
      },
    },
  });
}
