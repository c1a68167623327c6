import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FILES, fire, payload } from '../agents/hooks.js';
import { Repo } from '../helpers/repo.js';
import { inWorld } from '../helpers/world.js';

const problems = (repo) =>
  repo
    .json('doctor')
    .diagnoses.filter(({ fix }) => fix)
    .map(({ subject, finding, fix }) => `${subject}: ${finding} => ${fix}`)
    .join('\n');

const editJson = (repo, name, change) => {
  const settings = JSON.parse(repo.read(name));
  change(settings);
  repo.write({ [name]: JSON.stringify(settings) });
};
const subdirectory = (repo) => {
  repo.write({ 'sub/file': '' });
  return new Repo(repo.world, repo.path('sub'));
};

/** The agent, what is done to its setup, and what doctor must then say. It may return another place to look from. */
const CASES = {
  'hooks that are turned off': [
    ['claude', (_, home) => home.write({ '.claude/settings.json': '{"disableAllHooks":true}' }), /disableAllHooks/],
    ['codex', (repo) => repo.write({ '.codex/config.toml': '[features]\nhooks = false\n' }), /hooks = false/],
    ['gemini', (_, home) => home.write({ '.gemini/settings.json': '{"hooksConfig":{"enabled":false}}' }), /turned off/],
    ['opencode', (repo) => repo.with({ OPENCODE_PURE: '1' }), /OPENCODE_PURE/],
    ['claude', (repo) => repo.with({ GIT_GATE: '0' }), /GIT_GATE=0/],
  ],
  'a folder that is not trusted': [
    ['codex', (_, home) => rmSync(home.path('.codex'), { recursive: true }), /folder is not trusted/],
    [
      'gemini',
      (repo, home) =>
        editJson(home, '.gemini/trustedFolders.json', (all) => Object.assign(all, { [repo.dir]: 'DO_NOT_TRUST' })),
      /folder is not trusted/,
    ],
    ['copilot', (_, home) => home.write({ '.copilot/config.json': '{}' }), /folder is not trusted/],
  ],
  'a file that the agent drops whole': [
    [
      'codex',
      (repo) => editJson(repo, FILES.codex, (all) => Object.assign(all, { $schema: '' })),
      /"\$schema" disables/,
    ],
    ['claude', (repo) => repo.write({ [FILES.claude]: `// mine\n${repo.read(FILES.claude)}` }), /has comments/],
    ['copilot', (repo) => repo.write({ [FILES.copilot]: `\ufeff${repo.read(FILES.copilot)}` }), /byte-order mark/],
    ['cursor', (repo) => repo.write({ [FILES.cursor]: `${repo.read(FILES.cursor)}]` }), /line \d+ is not valid JSON/],
  ],
  'an entry that was changed or lost': [
    ['claude', (repo) => editJson(repo, FILES.claude, ({ hooks }) => delete hooks.Stop), /lacks some hooks.*init/],
    [
      'claude',
      (repo) => editJson(repo, FILES.claude, ({ hooks }) => Object.assign(hooks.Stop[0].hooks[0], { async: true })),
      /holds back Stop/,
    ],
    [
      'gemini',
      (repo) =>
        editJson(repo, FILES.gemini, ({ hooks }) => Object.assign(hooks.AfterAgent[0].hooks[0], { timeout: 60 })),
      /holds back AfterAgent/,
    ],
    ['opencode', (repo) => rmSync(repo.path(FILES.opencode)), /do not reach .*init --agent opencode/],
  ],
  'a place that the hooks do not reach': [
    ['codex', (repo) => void repo.worktree('later'), /do not reach \S+later/],
    ['gemini', subdirectory, /subdirectory.*--user/],
    [
      'claude',
      (repo) => {
        repo.gate('init', '--agent', 'claude', '--shared');
        rmSync(repo.path(FILES.claude));
        repo.worktree('later');
        return subdirectory(repo);
      },
      /do not reach \S+later[\s\S]*subdirectory/,
    ],
  ],
  'a launcher that is gone or leads nowhere': [
    ['claude', (repo) => rmSync(repo.path('.git/gate-hook')), /gate-hook is missing/],
    [
      'claude',
      (repo) => repo.write({ '.git/gate-hook': repo.read('.git/gate-hook').replace('dist/git-gate', 'gone') }),
      /cannot start/,
    ],
  ],
  'a shell that prints before the reply': [
    [
      'gemini',
      (repo, home) => {
        home.write({ banner: 'echo Welcome\n' });
        return repo.with({ BASH_ENV: home.path('banner') });
      },
      /prints "Welcome"/,
    ],
  ],
  'a bad setting and a swallowed error': [
    [
      'claude',
      (repo) => repo.write({ '.gitgate': '[gate]\nbsae = main\n' }),
      /config: .*\.gitgate: unknown key gate.bsae/,
    ],
    ['claude', (repo) => void fire(repo, 'claude', 'Stop', '{oops'), /errors: .*claude Stop: the payload is not JSON/],
  ],
};

/** Set up and trusted, but for Codex's trust in each hook, which only the real one is asked about. */
function setUp(world, agent) {
  const [repo, home] = [world.repo(), new Repo(world, world.home)];
  home.write({
    '.codex/config.toml': `[projects."${repo.dir}"]\ntrust_level = "trusted"\n`,
    '.gemini/trustedFolders.json': JSON.stringify({ [world.dir]: 'TRUST_FOLDER' }),
    '.copilot/config.json': JSON.stringify({ trustedFolders: [world.dir] }),
  });
  repo.gate('init', '--agent', agent);
  return { repo, home };
}

for (const [title, cases] of Object.entries(CASES)) {
  test(`doctor catches ${title}`, async () => {
    for (const [agent, spoil, expected] of cases) {
      await inWorld((world) => {
        const { repo, home } = setUp(world, agent);
        assert.match(problems(spoil(repo, home) ?? repo), expected);
      })();
    }
  });
}

test(
  'a sound setup has no problems, and shows when each hook last fired',
  inWorld((world) => {
    const { repo } = setUp(world, 'claude,gemini,copilot,cursor,opencode');
    assert.is(problems(repo), '');
    fire(repo, 'gemini', 'SessionStart', payload('gemini', 'SessionStart', repo));
    const { code, stdout } = repo.gate('doctor');
    assert.is(code, 0);
    assert.match(stdout, /Claude Code\n.*\n.*\n {2}- no hook has fired yet/);
    assert.match(stdout, /last fired: start \w+ ago, prompt never/);
    const { lastFired } = repo.json('doctor').agents.find(({ agent }) => agent === 'gemini');
    assert.equal([typeof lastFired.start, lastFired.stop], ['string', null]);
  }),
);

test(
  'Codex with a trusted folder still has hooks to trust, and a clone that is not set up fails',
  inWorld((world) => {
    assert.match(problems(setUp(world, 'codex').repo), /^Codex: hooks that are not trusted[^\n]*$/);
    const { code, stdout } = world.repo('other').gate('doctor');
    assert.is(code, 1);
    assert.match(stdout, 'Fix: Run `git gate init`');
  }),
);

test(
  'a command that awaits approval and a base that does not exist are named',
  inWorld((world) => {
    const repo = world.repo();
    repo.commit({ '.gitgate': '[gate]\nbase = mian\n[gate "containers"]\ncommand = true\n' });
    assert.match(problems(repo), 'gate.base is mian');
    assert.match(repo.gate('doctor').stdout, /containers .* not approved.*git gate trust/);
  }),
);

test.run();
