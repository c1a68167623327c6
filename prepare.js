// Builds the package when it is installed from a checkout or a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = dirname(fileURLToPath(import.meta.url));
const leadsTo = (path) => (path && existsSync(path) ? realpathSync(path) : undefined);

// A global install brings no build tools.
if (!existsSync(join(root, 'node_modules/esbuild'))) {
  execFileSync('npm', ['ci', '--global=false', '--include=dev', '--ignore-scripts'], { cwd: root, stdio: 'inherit' });
}

// For `npm install -g git+URL`, npm clones into its cache and runs a second install there, which inherits --global.
// That links the clone where the package belongs. npm then unpacks through the link and deletes the clone, and no
// setting in a package prevents it. So the link gives way to a directory.
const cache = leadsTo(process.env.npm_config_cache);
if (cache && root.startsWith(cache + sep)) {
  const globalModules = execFileSync('npm', ['root', '--global'], { encoding: 'utf8' }).trim();
  const installed = join(globalModules, process.env.npm_package_name);
  if (leadsTo(installed) === root) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}

await import('./build.js');
