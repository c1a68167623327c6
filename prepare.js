// Builds the package when npm installs it from a checkout or a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = dirname(fileURLToPath(import.meta.url));

// For `npm install -g git+URL`, npm runs a second install in a temporary clone and lets it inherit --global.
// That one installs no build tools, and links the clone, which is about to be deleted, where the package belongs.
if (!existsSync(join(root, 'node_modules/esbuild'))) {
  execFileSync('npm', ['ci', '--global=false', '--include=dev', '--ignore-scripts'], { cwd: root, stdio: 'inherit' });
}
const installed = join(process.env.npm_config_global_prefix ?? '', 'lib/node_modules/git-session-gate');
if (root.includes('/_cacache/tmp/git-clone') && existsSync(installed) && realpathSync(installed) === root) {
  unlinkSync(installed);
  mkdirSync(installed);
}

await import('./build.js');
