// Bundles the CLI into dist/. CommonJS, because Node starts it about 10 ms sooner than an ES module.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { noticesFor } from './notices.js';

const root = dirname(fileURLToPath(import.meta.url));
const dist = join(root, 'dist');

/** Whatever the source loads with `import()` becomes a file of its own, which is read only when it is needed. */
const chunks = new Map([['git-gate', join(root, 'cli/git-gate.ts')]]);
const lazyChunks = {
  name: 'lazy-chunks',
  setup(bundler) {
    bundler.onResolve({ filter: /^loaded:/ }, ({ path }) => ({
      path: path.slice('loaded:'.length),
      namespace: 'loaded',
    }));
    bundler.onResolve({ filter: /./ }, async ({ kind, path, importer, resolveDir }) => {
      if (kind !== 'dynamic-import' || path.startsWith('node:') || importer.includes('node_modules')) return undefined;
      const target = await bundler.resolve(path, { kind: 'import-statement', resolveDir });
      const name = (path.startsWith('.') ? relative(root, target.path) : path)
        .replace(/\.ts$/, '')
        .replace(/\W+/g, '-');
      chunks.set(`${name}.js`, target.path);
      return { path: `${name}.js`, namespace: 'chunk' };
    });
    // Imported directly, a chunk would follow Node's rule for CommonJS and lose its default export.
    bundler.onLoad({ filter: /./, namespace: 'chunk' }, ({ path }) => ({
      contents: `export * from 'loaded:${path}'; export { default } from 'loaded:${path}';`,
    }));
    bundler.onLoad({ filter: /./, namespace: 'loaded' }, ({ path }) => ({
      contents: `module.exports = require('./cli/load-chunk.ts').loadChunk('${path}');`,
      resolveDir: root,
    }));
  },
};

/** Saved bytecode is named after this, so that it never runs in place of another source. */
const withHash = (text) => `${text}//${createHash('sha256').update(text).digest('hex').slice(0, 8)}`;

/** A chunk is read as ASCII. esbuild escapes everything else but what stands in a regular expression. */
const inAscii = (text) =>
  text.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const outputs = [];
const bundled = [];
for (const [name, entry] of chunks) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    outfile: join(dist, name),
    absWorkingDir: root,
    write: false,
    metafile: true,
    // For the positions in the log of errors.
    sourcemap: 'external',
    sourcesContent: false,
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    supported: { 'dynamic-import': false },
    // The scripts in .githooks have no extension.
    loader: { '.sh': 'text', '': 'text' },
    alias: { pako: join(root, 'lib/sharing/peek/native-pako.ts') },
    define: { 'import.meta.url': '"file:///"' },
    banner: { js: name === 'git-gate' ? '#!/usr/bin/env node' : '(function (module, exports, require, __dirname) {' },
    footer: { js: name === 'git-gate' ? '' : '})' },
    plugins: [lazyChunks],
  });
  outputs.push(
    ...outputFiles.map(({ path, text }) => [basename(path), path.endsWith('.js') ? withHash(inAscii(text)) : text]),
  );
  bundled.push(...Object.keys(metafile.inputs).map((input) => join(root, input)));
}
outputs.push(['THIRD-PARTY-NOTICES.txt', noticesFor(bundled)]);
outputs.push(['package.json', '{ "type": "commonjs" }\n']);

// File by file and by renaming, so that a hook which runs during a rebuild finds whole files.
mkdirSync(dist, { recursive: true });
for (const name of readdirSync(dist)) {
  if (!name.startsWith('.') && !outputs.some(([output]) => output === name))
    rmSync(join(dist, name), { recursive: true, force: true });
}
for (const [name, contents] of outputs) {
  const draft = join(dist, `.${name}.${process.pid}`);
  writeFileSync(draft, contents);
  if (name === 'git-gate') chmodSync(draft, 0o755);
  renameSync(draft, join(dist, name));
}

// Git answers `git gate --help` with the manual page.
const help = execFileSync(process.execPath, [join(dist, 'git-gate'), 'help'], { encoding: 'utf8' });
const roff = help.replaceAll('-', '\\-').replaceAll('…', '...');
writeFileSync(join(dist, 'git-gate.1'), `.TH GIT-GATE 1\n.SH DESCRIPTION\n.nf\n${roff}\n`);
