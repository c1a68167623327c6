// The licences of the libraries that the build bundles, which ask to be passed on with the code.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const HEADING =
  'git gate includes these libraries. One that ships no licence text is under the standard text of the licence that it names, which is given here for another.';

function noticeOf(directory) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  const texts = readdirSync(directory)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(join(directory, file), 'utf8').trim());
  if (!license && texts.length === 0) throw new Error(`${name} is bundled, and states no licence`);
  const by = author ? `, by ${author.name ?? author}` : '';
  return [`${name} ${version}${license ? ` (${license})` : ''}${by}`, ...texts].join('\n\n');
}

/** `inputs` are the paths of the bundled files. */
export function noticesFor(inputs) {
  const directories = inputs.flatMap((input) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  const notices = [...new Set(directories)].map(noticeOf).sort();
  return `${[HEADING, ...notices].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}
